#!/bin/sh
# Gathers the licences of all that is linked into the executables.
# shellcheck disable=SC2154 # scripts/release sets the variables

heading() {
	printf '\n======== %s\n\n' "$1"
}

# licence TITLE FILE prints the file, or points to an earlier one with the same text.
licence() {
	heading "$1"
	sum=$work/licences/$(cksum <"$2")
	if [ -f "$sum" ]; then
		echo "The same text as for $(cat "$sum")."
	else
		printf '%s' "$1" >"$sum"
		cat "$2"
	fi
}

# module_notices NAME DIR prints the module's own licence, then those of code it bundles.
module_notices() {
	find "$2" -maxdepth 3 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
		! -name '*.go' ! -name '*.tmpl' ! -path '*/testdata/*' | LC_ALL=C sort >"$work/found"
	[ -s "$work/found" ] || fail "$1 has no licence file. Find its terms before you release it."
	while IFS= read -r file; do
		licence "$1, ${file#"$2"/}" "$file"
	done <"$work/found"
}

# grammar_notice NAME DIR credits a grammar's authors, whose own licence file its module leaves out.
grammar_notice() {
	row=$(grep "^$1|" scripts/lib/grammars.txt) || fail "the $1 grammar is not in scripts/lib/grammars.txt. Add its licence."
	heading "The $1 grammar"
	sed -nE 's/^ *"(url|revision)": "([^"]*)".*/\1: \2/p' "$2/grammar.json"
	printf 'licence: %s\n' "${row#*|}" | tr '|' '\n'
	case $row in *Copyright*) ;; *) echo "Copyright its authors, who are named in that repository." ;; esac
}

# zig_notices PLATFORM covers the C library and the compiler's run-time routines.
zig_notices() {
	lib=$(cd / && zig env | sed -n 's/.*lib_dir"* *[=:] *"\(.*\)".*/\1/p')
	lib=/${lib#/} # zig names it from the working folder
	case $1 in
	linux-*) licence musl "$lib/libc/musl/COPYRIGHT" ;;
	windows-*) licence mingw-w64 "$lib/libc/mingw/COPYING" ;;
	esac
	heading "Zig $(zig version), run-time routines"
	printf 'licence: MIT\nCopyright (c) Zig contributors\n'
}

# notices PLATFORM
notices() (
	rm -rf "$work/licences"
	mkdir "$work/licences"
	echo "blind-review $version includes the following. Where only the name of a licence is given, its text is elsewhere in this file."
	if [ "$1" != host ]; then
		export GOOS="${1%-*}" GOARCH="${1#*-}"
		zig_notices "$1"
	fi
	goroot=$(go env GOROOT)
	# Homebrew keeps it one folder up.
	[ -f "$goroot/LICENSE" ] || goroot=$goroot/..
	licence "$(go env GOVERSION)" "$goroot/LICENSE"

	CGO_ENABLED=1 go list -mod=readonly -deps \
		-f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/... >"$work/packages"
	LC_ALL=C sort -u "$work/packages" >"$work/modules"
	while read -r module release dir; do
		module_notices "$module $release" "$dir"
		case $module in */go-sitter-forest/*) grammar_notice "${module##*/}" "$dir" ;; esac
	done <"$work/modules"
)
