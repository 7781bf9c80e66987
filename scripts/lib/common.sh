#!/bin/sh
# What the launcher and the set-up scripts share. The caller sets $root.
# Every hook reads this file, so nothing here may start a process until called.
# shellcheck disable=SC2034 # the variables are for the scripts that read this file

# plugin.json is the one place that states the version.
version=
while IFS= read -r line || [ -n "$line" ]; do
	case $line in
	*'"version"'*)
		line=${line#*\"version\"*\"}
		version=${line%%\"*}
		break
		;;
	esac
done <"${root:?}/.claude-plugin/plugin.json"

# Claude Code names the data folder for hooks. Elsewhere it is worked out.
plugins=${CLAUDE_CODE_PLUGIN_CACHE_DIR:-${CLAUDE_CONFIG_DIR:-${HOME-}/.claude}/plugins}
data=${CLAUDE_PLUGIN_DATA:-$plugins/data/blind-review-blind-review}
built=$data/bin/$version

# A release archive brings its executables along. They are not in bin/, which
# Claude Code would put on the agent's PATH.
prebuilt=$root/libexec

# complete_set DIR succeeds when DIR holds every executable.
complete_set() {
	for suffix in '' -baseline -track -stop -end; do
		[ -f "$1/blind-review$suffix" ] || return 1
	done
}

# still_building PID succeeds while PID is one of our builds. The command line
# is checked because a killed build's number may have passed to another process.
still_building() {
	if [ -r /proc/self/cmdline ]; then
		grep -q build "/proc/$1/cmdline" 2>/dev/null
	else
		ps -ww -o args= -p "$1" 2>/dev/null | grep -q build
	fi
}

# build_running succeeds while a background build holds this version's lock: a
# file with the holder's process number.
build_running() {
	holder=$(cat "$built.lock" 2>/dev/null) && [ -n "$holder" ] && still_building "$holder"
}

# adopt_build points bin/current at this version and removes older builds. The
# one before stays, as sessions that began before an update still run it.
adopt_build() {
	previous=$(readlink "$data/bin/current" 2>/dev/null) || previous=
	rm -rf "$built.failed" "$data/told"
	[ "$previous" != "$version" ] || return 0
	# Where ln makes copies, as in Git Bash, the old one must go first.
	[ -L "$data/bin/current" ] || rm -rf "$data/bin/current"
	ln -sfn "$version" "$data/bin/current"
	for old in "$data"/bin/*; do
		case ${old##*/} in
		current | "$version" | "$version".* | "$previous" | *.lock | *.partial) ;;
		*) rm -rf "$old" ;;
		esac
	done
}
