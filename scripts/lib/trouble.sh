#!/bin/sh
# The launcher's slow path: an executable crashed, or is not there yet.
# shellcheck disable=SC2154 # scripts/hook sets the variables

switched_off() {
	[ "${BLIND_REVIEW_MODE:-${CLAUDE_PLUGIN_OPTION_MODE-}}" = off ]
}

# quote TEXT prints TEXT as a JSON string on one line.
quote() {
	printf '"%s"' "$(printf '%s\n' "$1" | LC_ALL=C tr -d '\000-\037\177' | LC_ALL=C sed 's/[\\"]/\\&/g')"
}

tell_user() {
	# Copilot CLI shows a progress line, and no systemMessage.
	if [ "${COPILOT_PLUGIN_ROOT-}" = "$root" ]; then
		printf '{"type":"progress","message":%s}\n' "$(quote "$1")"
	else
		printf '{"systemMessage":%s}\n' "$(quote "$1")"
	fi
}

# tell_agent TEXT answers the slash command, which shows TEXT as its report.
tell_agent() {
	printf '{"hookSpecificOutput":{"hookEventName":"UserPromptExpansion","additionalContext":%s}}\n' \
		"$(quote "blind-review report: nothing was run. $1")"
}

crashed() {
	if [ "$status" -gt 128 ]; then
		cause="was killed by signal $((status - 128))"
	elif [ "$status" -ge 126 ]; then
		cause="cannot be run on this machine"
	else
		cause="crashed with exit status $status"
	fi
	if [ "$dir" = "$built" ]; then
		fix="delete $dir and it will be built again"
	else
		fix="replace the executables in $dir"
	fi
	why="${exe##*/} $cause. Run /blind-review doctor; if it happens again, $fix."

	if [ "$event" = slash ]; then
		tell_agent "$why"
	elif [ "$event" = stop ] && ! switched_off; then
		mkdir -p "$data/crash"
		if [ "${1-}" = async ]; then
			# Claude Code shows nobody what a background hook prints.
			tell_user "blind-review did not review an earlier turn in ${CLAUDE_PROJECT_DIR:-$PWD}: $why" >"$data/crash/notice"
		else
			tell_user "blind-review did not review this turn: $why"
			touch "$data/crash/shown"
		fi
	fi
}

# recall_crash gives the notice that a background Stop hook left, unless the
# other Stop hook crashed as well and has said so.
recall_crash() {
	[ -e "$data/crash/shown" ] || switched_off || cat "$data/crash/notice"
	rm -rf "$data/crash"
}

# start_build sets $why to the reason that there are no executables, and what
# to do about it. It succeeds only when it started a build.
start_build() {
	if [ -n "${BLIND_REVIEW_BIN_DIR-}" ]; then
		why="BLIND_REVIEW_BIN_DIR is $dir, which lacks the executables. Put them there with scripts/build, or unset it."
	elif [ "$dir" = "$prebuilt" ]; then
		why="executables are missing from $dir. Unpack the release archive again."
	elif build_running; then
		why="its executables are still being built. Reviews start by themselves in a few minutes."
	elif [ -e "$built.failed" ] && [ "$event" != start ]; then
		why="its build failed. See $built.failed, fix the cause, then restart the agent to try again."
	elif ! why=$(sh "$root/scripts/build" --check 2>&1); then
		why="$why Then restart the agent."
	elif ! { mkdir -p "$data/bin" && touch "$built.log"; } 2>/dev/null; then
		why="it cannot write to $data. Check that folder's permissions and free space."
	else
		why="it is building its executables in the background (once for version $version, a few minutes). Reviews start when that is done."
		if [ -e "$built.failed" ]; then
			why="its last build failed (see $built.failed). It is trying again in the background."
		fi
		# A session of its own lets the build outlive Claude Code and its terminal.
		detach=$(command -v setsid) || detach='nohup'
		("$detach" sh "$root/scripts/lib/background-build" </dev/null >/dev/null 2>&1 &)
		return 0
	fi
	return 1
}

# first_notice SESSION succeeds once for each session, and always when that
# cannot be recorded: too many notices are better than none.
first_notice() {
	[ -n "$1" ] || return 0
	[ ! -e "$data/told/$1" ] || return 1
	{
		mkdir -p "$data/told/$1"
		find "$data/told" -mindepth 1 -mtime +7 -delete
	} 2>/dev/null
	return 0
}

not_built() {
	session=$(LC_ALL=C sed -n 's/.*"session_id" *: *"\([A-Za-z0-9_-]*\)".*/\1/p')

	case "$event ${1-}" in
	"slash slash")
		start_build
		tell_agent "blind-review is not ready: $why"
		;;
	"end " | "stop async") ;;
	"start ")
		switched_off && return
		start_build
		tell_user "blind-review is not reviewing yet: $why"
		;;
	"stop ")
		switched_off && return
		if start_build; then
			first_notice "$session"
		elif ! first_notice "$session"; then
			return
		fi
		tell_user "blind-review did not review this turn: $why"
		;;
	*)
		switched_off && return
		start_build && tell_user "blind-review is not reviewing yet: $why"
		;;
	esac
}
