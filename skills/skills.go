// Package skills holds the plugin's skills, so that the command can copy them into a project.
package skills

import "embed"

// Files has a folder for each skill.
//
//go:embed */*
var Files embed.FS
