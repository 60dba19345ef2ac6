//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"
)

// quietProfile keeps Firefox from making any request of its own.
const quietProfile = `
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.safebrowsing.update.enabled", false);
user_pref("browser.search.update", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.startup.page", 0);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.blocklist.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
`

// firefox is one tab, driven by WebDriver BiDi over loopback.
type firefox struct {
	*testing.T
	socket     *websocket.Conn
	tab        string
	sent       int
	complaints []string
}

func startFirefox(t *testing.T) *firefox {
	t.Helper()
	const origin = "http://127.0.0.1"
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		path, err = exec.LookPath("firefox")
	}
	require.NoError(t, err)
	profile := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(quietProfile), 0o600))
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	// Without the second variable, a release ignores the profile's server of settings.
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_REMOTE_SETTINGS_DEVTOOLS=1", "MOZ_CRASHREPORTER_DISABLE=1")
	require.NoError(t, cmd.Start())
	f := &firefox{T: t}
	t.Cleanup(func() { f.quit(cmd) })

	var server struct {
		Port int `json:"ws_port"`
	}
	require.Eventually(t, func() bool {
		text, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return err == nil && json.Unmarshal(text, &server) == nil
	}, 2*time.Minute, 100*time.Millisecond, "Firefox did not start")
	f.socket, err = websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), "", origin)
	require.NoError(t, err)
	f.call("session.new", object{"capabilities": object{}}, nil)
	f.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	var created struct{ Context string }
	f.call("browsingContext.create", object{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// quit asks first, so that no child process still writes to the profile when that is removed.
func (f *firefox) quit(cmd *exec.Cmd) {
	patience := time.Duration(0)
	if f.socket != nil && websocket.JSON.Send(f.socket, object{"id": 0, "method": "browser.close", "params": object{}}) == nil {
		patience = 20 * time.Second
	}
	timer := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	_ = cmd.Wait() // How it ended says nothing of the page.
}

// call waits for a command's answer, and takes any event meanwhile as a complaint.
func (f *firefox) call(method string, params object, result any) {
	f.Helper()
	f.sent++
	require.NoError(f, f.socket.SetDeadline(time.Now().Add(3*time.Minute)))
	require.NoError(f, websocket.JSON.Send(f.socket, object{"id": f.sent, "method": method, "params": params}))
	for {
		var answer struct {
			Type, Message string
			Params        struct{ Text string }
			Result        json.RawMessage
		}
		require.NoError(f, websocket.JSON.Receive(f.socket, &answer), method)
		if answer.Type == "event" {
			f.complaints = append(f.complaints, "console entry: "+answer.Params.Text)
			continue
		}
		require.Equal(f, "success", answer.Type, "%s: %s", method, answer.Message)
		if result != nil {
			require.NoError(f, json.Unmarshal(answer.Result, result))
		}
		return
	}
}

func (f *firefox) open(p project, name string) viewer {
	f.Helper()
	f.complaints = nil
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(p.path(name))}
	f.call("browsingContext.navigate", object{"context": f.tab, "url": address.String(), "wait": "complete"}, nil)
	return f
}

func (f *firefox) texts(expression string) (texts []string) {
	f.Helper()
	var evaluated struct {
		ExceptionDetails struct{ Text string }
		Result           struct{ Value []struct{ Value string } }
	}
	f.call("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": false}, &evaluated)
	require.Empty(f, evaluated.ExceptionDetails.Text)
	for _, item := range evaluated.Result.Value {
		texts = append(texts, item.Value)
	}
	return texts
}

func (f *firefox) faultsAt(width int64) []string {
	f.Helper()
	f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": screenHeight}}, nil)
	faults := f.texts(layoutFaults)
	return slices.Concat(faults, f.complaints)
}

func (f *firefox) printout() []byte {
	f.Helper()
	var printed struct{ Data []byte }
	f.call("browsingContext.print", object{"context": f.tab, "page": object{"width": 21, "height": 29.7}}, &printed)
	return printed.Data
}
