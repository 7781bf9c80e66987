//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
)

var nothingFound = hosttest.Answer(object{"findings": []any{}})

// withChange returns a user with a change to review, whose finders both answer as given.
func withChange(t *testing.T, finder hosttest.Responder) *user {
	u := withClaude(t, hosttest.Script{hosttest.Blind: finder, hosttest.Context: finder})
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"shop.py": buggyShop})
	return u
}

func TestALimitIsToldInTheHostsWords(t *testing.T) {
	t.Parallel()
	for want, header := range map[string]map[string]string{
		"weekly limit · resets": {
			"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-representative-claim": "seven_day",
			"anthropic-ratelimit-unified-reset": strconv.FormatInt(time.Now().Add(60*time.Hour).Unix(), 10),
		},
		"the team's quota is used": {"retry-after": "3600"},
		"429 rate_limit":           {"retry-after": "45"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			u := withChange(t, hosttest.Steps(hosttest.Reply{Status: http.StatusTooManyRequests, Text: "the team's quota is used", Header: header}))
			if header["retry-after"] == "" {
				u.subscribe(t)
			}
			u.Env["CLAUDE_CODE_RETRY_WATCHDOG"] = "1"
			wantIn(t, "the report", u.cli("review"), want)
			if got := len(u.api.Requests(reviewers...)); got != 2 {
				t.Errorf("the two finders made %d requests", got)
			}
		})
	}
}

func TestACallThatTimesOutIsStillPaidFor(t *testing.T) {
	t.Parallel()
	const answered = 3
	u := withChange(t, func(r *hosttest.Request) hosttest.Reply {
		if r.Role() == hosttest.Context && len(r.ToolResults()) < answered {
			return hosttest.Use(hosttest.ListTool, object{})
		}
		return hosttest.Hang()
	})
	u.subscribe(t)
	u.Env["BLIND_REVIEW_TIMEOUT"] = "20s"
	report := u.cli("review", "--format", "json")
	if cost := gjson.Get(report, "cost"); cost.Get("usd").Float() <= 0 || cost.Get("input_tokens").Int() != 1000*answered || cost.Get("output_tokens").Int() != 100*answered {
		t.Errorf("want the cost of %d requests in:\n%s", answered, report)
	}
}

func TestAReviewerShortOfMoneyAnswersWithWhatItHas(t *testing.T) {
	t.Parallel()
	u := withChange(t, func(r *hosttest.Request) hosttest.Reply {
		if r.Role() == hosttest.Blind || strings.Contains(strings.Join(r.ToolResults(), ""), "Give your answer now") {
			return nothingFound
		}
		return hosttest.Use(hosttest.ListTool, object{})
	})
	for _, budget := range []string{"0.06", "0.004"} { // at $0.003 a request, the second is passed by the blind pass's answer itself
		u.Env["BLIND_REVIEW_BUDGET_USD"] = budget
		report := gjson.Parse(u.cli("review", "--format", "json"))
		isWhole := report.Get("state").Str == "reviewed" && report.Get("cost.usd").Float() <= 0.06
		if budget == "0.06" && !isWhole || report.Get(`passes.#(name=="blind").state`).Str != "ran" {
			t.Errorf("with $%s:\n%s", budget, report.Raw)
		}
	}
}

func TestTheAgentsModelStandsInForARefusedDefault(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]hosttest.Reply{
		"403": {Status: http.StatusForbidden},
		"404": {Status: http.StatusNotFound},
		"400": {Status: http.StatusBadRequest, Text: "Invalid model name"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const own = "our-gateways-model"
			finder := func(r *hosttest.Request) hosttest.Reply {
				if r.Get("model").Str != own {
					return refusal
				}
				return nothingFound
			}
			u := withPlugin(t, hosttest.Script{
				hosttest.Agent: hosttest.Steps(writeShop(buggyShop), done, writeShop(buggyShop+"\nLIMIT = 3\n"), done),
				hosttest.Blind: finder, hosttest.Context: finder,
			})
			u.Env["ANTHROPIC_MODEL"] = own
			u.commit(shopFiles)

			s := u.start()
			wantIn(t, "the notices", s.ask("Add an average.").Notices(), "refuses the default model", own)
			before := len(u.api.Requests(reviewers...))
			if notices := s.ask("Add a limit.").Notices(); notices != "" || len(u.api.Requests(reviewers...)) != before+2 {
				t.Errorf("the next turn was not simply reviewed: %s", notices)
			}
			wantIn(t, "the last report", u.cli("last", "--format", "json"), `"state": "reviewed"`, `"model": "`+own)
			wantIn(t, "doctor's report", u.cli("doctor"), own+"), since the endpoint refused sonnet")
			wantIn(t, "a review with a chosen model", u.cli("review", "--model", "sonnet"), "the API refused")
		})
	}
}

func TestACloudProviderThatRefusesTheDefaultIsAskedForTheUsersModel(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"BEDROCK", "VERTEX"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			var askedForOwn atomic.Bool
			endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if strings.Contains(r.URL.Path, "our-profile") && strings.Contains(string(body), "def average") {
					askedForOwn.Store(true)
				}
				http.Error(w, `{"message":"You don't have access to the model."}`, http.StatusForbidden)
			}))
			defer endpoint.Close()
			u := withChange(t, nil)
			u.Env["AWS_EC2_METADATA_DISABLED"], u.Env["METADATA_SERVER_DETECTION"] = "true", "none"
			u.write(u.Repo, map[string]string{localSettings: asJSON(t, object{"model": "our-profile", "env": object{
				"CLAUDE_CODE_USE_" + provider: "1", "CLAUDE_CODE_SKIP_" + provider + "_AUTH": "1", "ANTHROPIC_" + provider + "_BASE_URL": endpoint.URL,
				"AWS_REGION": "us-east-1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
			}})})
			out := u.cli("review")
			if !askedForOwn.Load() || len(u.api.Requests(reviewers...)) > 0 {
				t.Errorf("the provider was not asked for the user's model:\n%s", out)
			}
			wantIn(t, "the report", out, "refused the model")
			wantIn(t, "doctor's report", u.cli("doctor"), endpoint.URL, strings.ToLower(provider)+" account")
		})
	}
}
