package strip_test

import (
	"fmt"

	"blind-review/pkg/strip"
)

func ExampleFile() {
	src := []byte(`tag = "#1"  # always valid`)
	r, err := strip.File("tags.py", src)
	if err != nil {
		fmt.Println("withheld:", err)
		return
	}
	fmt.Printf("%q\n", r.Code)
	fmt.Printf("%q\n", src[r.Prose[0].Start:r.Prose[0].End])
	// Output:
	// "tag = \"#1\"                "
	// "# always valid"
}
