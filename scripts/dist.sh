#!/usr/bin/env bash
# Usage: dist.sh VERSION. Builds the release archive for this machine's architecture in dist/.
# The archive is laid out as a ROS 2 install prefix and carries the Fast DDS that it was linked to.
# Needs Go and a Debian or Ubuntu system with libfastrtps-dev.
set -euo pipefail

cd "$(dirname "$0")/.."
out=$PWD/dist
version=${1:-devel}
name=prodr-$version-$(go env GOOS)-$(go env GOARCH)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
programs=$root/lib/prodr
share=$root/share/prodr
index=$root/share/ament_index/resource_index/packages
mkdir -p "$out" "$root/bin" "$root/licenses" "$programs/dds" "$share"/{launch,config,worlds} "$index"

# An old-style run path also serves the libraries' own dependencies, and wins over a sourced ROS 2.
flags="-s -w -X main.version=$version"
CGO_ENABLED=1 go build -trimpath -o "$programs/" \
    -ldflags "$flags -extldflags=-Wl,--disable-new-dtags,-rpath,\$ORIGIN/dds" ./cmd/prodr_*
CGO_ENABLED=0 go build -trimpath -o "$programs/" -ldflags "$flags" ./cmd/prodr
ln -sr "$programs"/prodr* "$root/bin/"

ldd "$programs/prodr_node" | awk '/fastrtps|fastdds|fastcdr|foonathan|tinyxml2|sqlite3/ {print $3}' |
    while read -r library; do
        cp -L "$library" "$programs/dds/"
        package=$(dpkg-query --search "*/${library##*/}" | cut -d: -f1)
        cp "/usr/share/doc/$package/copyright" "$root/licenses/$package"
    done
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u |
    while read -r module directory; do
        find "$directory" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
            -exec cat {} + >"$root/licenses/${module//\//_}"
    done
cp "$(go env GOROOT)/LICENSE" "$root/licenses/go"

cp -r LICENSE README.md docs "$root/"
cp package.xml "$share/"
cp launch/*.py "$share/launch/"
find config -maxdepth 1 -type f ! -name '*.go' -exec cp -t "$share/config/" {} +
"$programs/prodr" gazebo world >"$share/worlds/quadrotor.sdf"
"$programs/prodr" gazebo world --load >"$share/worlds/quadrotor_load.sdf"
touch "$index/prodr"
cat >"$root/setup.bash" <<'END'
# Source this to put prodr on the PATH and, after sourcing ROS 2, to let ros2 run and ros2 launch find it.
prodr_prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH="$prodr_prefix/bin:$PATH"
export AMENT_PREFIX_PATH="$prodr_prefix${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
unset prodr_prefix
END

tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$stage/$name.tar.gz" "$name"
mv "$stage/$name.tar.gz" "$out/"
(cd "$out" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$out/$name.tar.gz"
