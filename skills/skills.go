// Package skills holds the plugin's skills, so that the command can copy them into a project.
package skills

import "embed"

// Files has a folder for each skill.
//
//go:embed */*
var Files embed.FS

// TypesChecklist is what the spot-blindness skill and the types check look for.
//
//go:embed spot-blindness/checklist.md
var TypesChecklist string
