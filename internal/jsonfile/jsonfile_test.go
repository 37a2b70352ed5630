package jsonfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Version int      `json:"version"`
	Names   []string `json:"names"`
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\"version\": 1,\n \"nmaes\": []}":                `f.json:2: unknown key "nmaes"; the keys here are version, names`,
		"{\"version\": 1,\n \"names\": \"a\"}":             "f.json:2: names must be an array",
		"{\"version\": 1,\n \"names\": [7]}":               "f.json:2: names.0 must be a string",
		"{\"version\": 1,\n}":                              "f.json:2: a trailing comma before }",
		"{\n// note\n\"version\": 1}":                      "f.json:2: JSON has no comments",
		"{\n<<<<<<< ours\n\"version\": 1\n=======\n}":      "f.json:2: a merge conflict marker",
		"{\"version\": 1, \"names\": [],\n \"names\": []}": `f.json:2: the key "names" appears twice`,
		`{"version": 2, "future": true}`:                   "format version 2 is newer than this driftgate reads (1)",
		`{"version": "1"}`:                                 "the format version must be a number",
		`{"version": 1.0}`:                                 "f.json:1: version must be a whole number",
		`{"names": []}`:                                    "the format version is missing",
		"":                                                 "f.json:1: the file is empty",
		"{\x00}\x00":                                       "UTF-16 without a byte order mark",
	} {
		if err := DecodeVersioned("f.json", []byte(text), 1, new(sample)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSavedForms(t *testing.T) {
	const text = "{\r\n\t\"version\": 1,\r\n\t\"names\": [\"é\"]\r\n}\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		var got sample
		if err := DecodeVersioned("f.json", []byte(saved), 1, &got); err != nil || len(got.Names) != 1 || got.Names[0] != "é" {
			t.Errorf("%q: got %v, %v", saved, got, err)
		}
	}
}
