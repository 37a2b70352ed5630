package npm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	spaceAfterOperator = regexp.MustCompile(`([<>=^~])\s+`)
	hyphenRange        = regexp.MustCompile(`(\S+)\s+-\s+(\S+)`)
	comparator         = regexp.MustCompile(`^(<=|>=|[<>=^~])?v?(\d+|[xX*])(?:\.(\d+|[xX*]))?(?:\.(\d+|[xX*]))?(-[\w.-]+)?$`)
)

// Satisfies reports whether an exact version lies in a range as npm spells it,
// such as ">=0.2.76 <0.4", "^1.2" or "1.x || 2.x". The empty range holds every
// version. Unlike npm, it takes a prerelease for just another version.
func Satisfies(version, versionRange string) (bool, error) {
	found := false
	for alternative := range strings.SplitSeq(versionRange, "||") {
		alternative = hyphenRange.ReplaceAllString(spaceAfterOperator.ReplaceAllString(alternative, "$1"), ">=$1 <=$2")
		all := true
		for word := range strings.FieldsSeq(alternative) {
			m := comparator.FindStringSubmatch(word)
			if m == nil {
				return false, fmt.Errorf("%q is not part of a range such as \">=1.2.0 <2\"", word)
			}
			all = all && compares(version, m[1], m[2:5], m[5])
		}
		found = found || all
	}
	return found, nil
}

// compares applies one comparator. A partial version stands for all that start with it.
func compares(version, operator string, parts []string, prerelease string) bool {
	var numbers [3]int
	given := 0
	for ; given < len(numbers); given++ {
		n, err := strconv.Atoi(parts[given])
		if err != nil {
			break
		}
		numbers[given] = n
	}
	fixed := given // how many numbers a version must share
	switch operator {
	case "~":
		fixed = min(given, 2)
	case "^":
		for fixed = min(given, 1); fixed < given && numbers[fixed-1] == 0; {
			fixed++
		}
	}
	order := Compare(version, fmt.Sprintf("%d.%d.%d%s", numbers[0], numbers[1], numbers[2], prerelease))
	below, above := given > 0 && order < 0, fixed == 3 && order > 0
	if 0 < fixed && fixed < 3 {
		numbers[fixed-1]++
		clear(numbers[fixed:])
		above = Compare(version, fmt.Sprintf("%d.%d.%d-0", numbers[0], numbers[1], numbers[2])) >= 0
	}
	switch operator {
	case "<":
		return below
	case "<=":
		return !above
	case ">":
		return above
	case ">=":
		return !below
	}
	return !below && !above
}
