#!/bin/sh
# Usage: dist-r.sh BUILD FOLDER VERSION   Run by dist.sh, with GOOS and GOARCH set.
# Packs the R package with the program that is in BUILD. It does not need R.
set -eu
build=$1
out=$2
# R's versions are numbers alone.
version=${3%%-*}
program=ccaflow
if [ "$GOOS" = windows ]; then
	program=ccaflow.exe
fi
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
package=$stage/ccaflow

mkdir -p "$package/inst/bin"
(cd sdk/r && git ls-files -z ':!.*' | xargs -0 tar cf -) | tar xf - -C "$package"
sed "s/^Version: .*/Version: $version/" sdk/r/DESCRIPTION >"$package/DESCRIPTION"
cp "$build/$program" "$package/inst/bin/"
cp "$build/NOTICES.txt" "$package/inst/"
# R CMD check accepts an executable that is listed here.
echo "inst/bin/$program" >"$package/BinaryFiles"
tar czf "$out/ccaflow_${version}_$GOOS-$GOARCH.tar.gz" -C "$stage" ccaflow
