package skills

import _ "embed" // for the checklist

// TypesChecklist is the spot-blindness skill's checklist, which the judge of the types check applies too.
//
//go:embed spot-blindness/checklist.md
var TypesChecklist string
