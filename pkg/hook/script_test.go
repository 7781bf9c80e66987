package hook_test

import (
	"testing"

	"blind-review/pkg/internal/testkit/scripttest"
)

func TestScripts(t *testing.T) { scripttest.Run(t) }
