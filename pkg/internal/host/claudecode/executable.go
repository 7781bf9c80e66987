package claudecode

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// Executable finds the CLI: the one on PATH, or else the one that runs this session, as in an editor or the desktop app.
func Executable() (string, error) {
	for _, name := range []func() string{
		func() string { return "claude" },
		runningExecutable,
		func() string { return os.Getenv("CLAUDE_CODE_EXECPATH") },
	} {
		if path, err := exec.LookPath(name()); err == nil {
			return path, nil
		}
	}
	return "", errors.New("`claude` is not on PATH; install Claude Code, or add its folder to PATH")
}

// runningExecutable is the program of the process that CLAUDE_PID names, if that is still Claude Code.
func runningExecutable() string {
	pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID"))
	if err != nil || pid <= 0 {
		return ""
	}
	var name, path string
	switch runtime.GOOS {
	case "linux":
		path = fmt.Sprintf("/proc/%d/exe", pid) // it still runs after an update has removed the file
		name, _ = os.Readlink(path)
	case "windows":
		name = output("powershell", "-NoProfile", "-Command", fmt.Sprintf("(Get-Process -Id %d).Path", pid))
		path = name
	default:
		name = output("/bin/ps", "-o", "comm=", "-p", strconv.Itoa(pid))
		path = name
	}
	// The native installer names the file by its version, in claude/versions.
	isClaude := strings.Contains(strings.ToLower(filepath.Base(name)), "claude") || strings.Contains(filepath.ToSlash(name), "/claude/versions/")
	if !isClaude || !filepath.IsAbs(path) {
		return ""
	}
	return path
}

func output(name string, args ...string) string {
	out, _ := exec.Command(name, args...).Output()
	return strings.TrimSpace(string(out))
}
