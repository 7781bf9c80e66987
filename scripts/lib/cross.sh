#!/bin/sh
# Builds the executables for another platform, with zig as the C compiler.
# shellcheck disable=SC2154 # scripts/release sets the variables

# apple_stub LIBRARY FILE describes a macOS system library to the linker, which
# spares us Apple's SDK. Its symbols are those that Go's own source imports.
apple_stub() {
	imports=$(grep -rhF --include='*.go' "/$1" "$(go env GOROOT)/src" | grep '^//go:cgo_import_dynamic [^_]') ||
		fail "this Go imports nothing from $1. Update scripts/lib/cross.sh."
	mkdir -p "${2%/*}"
	cat >"$2" <<END
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: $(printf '%s\n' "$imports" | awk 'NR == 1 { print $4 }')
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ $(printf '%s\n' "$imports" | awk '!seen[$3]++ { printf "%s_%s", comma, $3; comma = ", " }') ]
...
END
}

# cross_build OS ARCH DIR
cross_build() {
	case $2 in
	amd64) cpu=x86_64 ;;
	arm64) cpu=aarch64 ;;
	esac
	case $1 in
	linux) triple=$cpu-linux-musl link="-linkmode external -extldflags -static" ;;
	windows) triple=$cpu-windows-gnu link= ;;
	darwin)
		apple_stub libresolv "$work/sdk/libresolv.tbd"
		apple_stub CoreFoundation.framework "$work/sdk/CoreFoundation.framework/CoreFoundation.tbd"
		apple_stub Security.framework "$work/sdk/Security.framework/Security.tbd"
		triple=$cpu-macos link="-extldflags '-L \"$work/sdk\" -F \"$work/sdk\"'"
		;;
	esac
	# zig defines NDEBUG when it optimises, and the grammars' scanners refuse that.
	flags="-O2 -UNDEBUG"
	# Only there is char unsigned, and the YAML scanner keeps -1 in one.
	[ "$1-$2" != linux-arm64 ] || flags="$flags -fsigned-char"
	(
		export GOOS="$1" GOARCH="$2"
		CGO_ENABLED=1 CC="zig cc -target $triple" CGO_CFLAGS=$flags \
			go build -mod=readonly -trimpath -buildvcs=false -o "$3/" \
			-ldflags "-s -w -X blind-review/pkg/cli.version=$version $link" ./cmd/blind-review
		CGO_ENABLED=0 go build -mod=readonly -trimpath -buildvcs=false -o "$3/" -ldflags "-s -w" ./cmd/blind-review-*
	)
}
