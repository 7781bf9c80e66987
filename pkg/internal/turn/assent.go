package turn

import (
	"slices"
	"strings"
	"unicode"
)

const (
	maxAssent = 16 // words

	// An assent either is made of these alone, with one of the first kind...
	agreeing = "yes y yeah yep yup ok okay sure go do proceed continue agreed agree approved confirmed lgtm good great fine perfect right " +
		"correct exactly alright please apply implement first second third last former latter both all option 1 2 3 4 a b c " +
		"ja oui sí si sim да はい 好 好的 是 네"
	filling = "the that this it them those one ones ahead on for with and then so of to lets let us i you your thats its is sounds looks " +
		"works me thanks thank just now plan way approach number idea make change changes"

	// ...or opens with one of these, and has no reservation.
	openings     = "yes|yeah|yep|yup|sure|go ahead|go with|go for|do it|do that|do both|please do|sounds good|lets do that|lets go with|option"
	reservations = "no not nope nah dont doesnt didnt never neither none nothing but except without instead rather however only unless if " +
		"wait stop hold cancel skip later wont cant shouldnt isnt leave keep differently"
)

// isAssent reports whether a prompt is a short yes to what the agent proposed. That makes the agent's words the user's,
// so in doubt it is false.
func isAssent(prompt string) bool {
	if len(prompt) > 10*maxAssent || strings.ContainsAny(prompt, "?？") {
		return false
	}
	plain := strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(prompt))
	words := strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) > maxAssent || slices.ContainsFunc(words, among(reservations)) {
		return false
	}
	isKnown := among(agreeing + " " + filling)
	if !slices.ContainsFunc(words, func(word string) bool { return !isKnown(word) }) {
		return slices.ContainsFunc(words, among(agreeing))
	}
	if words[0] == "ok" || words[0] == "okay" { // which as often opens a new request
		words = words[1:]
	}
	sentence := strings.Join(words, " ") + " "
	return slices.ContainsFunc(strings.Split(openings, "|"), func(opening string) bool { return strings.HasPrefix(sentence, opening+" ") })
}

func among(list string) func(word string) bool {
	words := strings.Fields(list)
	return func(word string) bool { return slices.Contains(words, word) }
}
