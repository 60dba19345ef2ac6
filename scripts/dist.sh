#!/bin/sh
# Usage: dist.sh FOLDER OS/ARCH...   Run by make dist, after make build.
set -eu
GO=${GO:-go}
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
version=$(bin/ccaflow version | cut -d ' ' -f 2)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
# Wheels are built from a copy, since setuptools leaves files beside the source.
mkdir "$stage/source"
git ls-files -z | xargs -0 tar cf - | tar xf - -C "$stage/source"

for target; do
	export GOOS="${target%/*}" GOARCH="${target#*/}" CGO_ENABLED=0
	name=ccaflow-$version-$GOOS-$GOARCH
	top=$stage/$name
	mkdir -p "$top/completions"
	$GO build -trimpath -buildvcs=false -ldflags='-s -w' -o "$top/" ./runner/cmd/ccaflow
	for shell in bash zsh fish powershell; do
		bin/ccaflow completion $shell >"$top/completions/ccaflow.$shell"
	done
	# Only tracked files, so that no result or cache of an example goes along.
	git ls-files -z README.md CHANGELOG.md docs workflows sdk go.mod go.sum | xargs -0 tar cf - | tar xf - -C "$top"
	{
		echo "Go $($GO env GOROOT)"
		$GO list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./runner/cmd/ccaflow | sort -u
	} | while read -r module dir; do
		printf '\n==== %s\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done >"$top/NOTICES.txt"
	sh scripts/dist-r.sh "$top" "$out" "$version"
	cp "$top/NOTICES.txt" "$stage/source"
	GO=$GO ${PYTHON:-python3} -m pip wheel -q --no-deps --no-index --no-build-isolation -w "$out" "$stage/source"

	rm -f "$out/$name.zip"
	if [ "$GOOS" = windows ]; then
		(cd "$stage" && zip -qr "$out/$name.zip" "$name")
	else
		tar czf "$out/$name.tar.gz" -C "$stage" "$name"
	fi
done
cd "$out" && shasum -a 256 ccaflow[-_]* >SHA256SUMS
