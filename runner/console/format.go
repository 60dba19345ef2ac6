package console

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/rs/zerolog"
)

const stepField = "step"

// Parameters of the terminal's "select graphic rendition" sequence.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	yellow = "33"
)

// readable formats an event as "warning: step: message key=value".
func readable(coloured bool) func(io.Writer, []byte) error {
	paint := func(style, text string) string {
		if !coloured {
			return text
		}
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	name := func(v any) string { return paint(faint, printable(v)+"=") }
	layout := zerolog.ConsoleWriter{
		PartsOrder:    []string{zerolog.LevelFieldName, stepField, zerolog.MessageFieldName},
		FieldsExclude: []string{stepField},
		FormatLevel: func(level any) string {
			switch level {
			case nil, zerolog.LevelInfoValue:
				return ""
			case zerolog.LevelDebugValue, zerolog.LevelTraceValue:
				return paint(faint, "debug:")
			case zerolog.LevelWarnValue:
				return paint(yellow, "warning:")
			}
			return paint(red, "error:")
		},
		FormatPartValueByName: func(step any, _ string) string {
			if step == nil {
				return ""
			}
			return paint(bold, printable(step)+":")
		},
		FormatMessage:       indented,
		FormatFieldName:     name,
		FormatErrFieldName:  name,
		FormatFieldValue:    printable,
		FormatErrFieldValue: printable,
	}
	return func(out io.Writer, event []byte) error {
		writer := layout
		writer.Out = out
		_, err := writer.Write(event)
		return err
	}
}

// jsonLine escapes the control characters that JSON allows raw, such as the one-character CSI.
func jsonLine(out io.Writer, event []byte) error {
	_, err := io.WriteString(out, printable(strings.TrimSuffix(string(event), "\n"))+"\n")
	return err
}

// indented sets a message's later lines in, so that none can pass for a message of its own.
func indented(message any) string {
	if message == nil {
		return ""
	}
	lines := strings.Split(strings.TrimRight(fmt.Sprint(message), "\n"), "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n    ")
}

// printable spells out the characters that a terminal would obey. Names come
// from users' files, and messages from plugins.
func printable(value any) string {
	if encoded, ok := value.([]byte); ok {
		value = string(encoded)
	}
	var out strings.Builder
	for _, r := range fmt.Sprint(value) {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
