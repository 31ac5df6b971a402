package storage

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
)

// One that is left out could gain a field, and two versions would still work side by side.
func TestTheFormatCoversEveryRecordAndJob(t *testing.T) {
	covered := map[string]bool{"Node": true, "storedStall": true, "T": true} // these two are written afresh each time, and T is any
	for _, record := range records {
		covered[record.Name()] = true
	}
	for _, job := range jobKinds {
		covered[reflect.TypeOf(job).Name()] = true
	}
	stored := regexp.MustCompile(`\bbod(?:y|ies)\[(?:policy\.)?(\w+)\]|(\w+)\) route\(\)`)
	files, err := filepath.Glob("*.go")
	must(t, err)
	for _, file := range files {
		code, err := os.ReadFile(file)
		must(t, err)
		for _, match := range stored.FindAllStringSubmatch(string(code), -1) {
			if name := match[1] + match[2]; !covered[name] {
				t.Errorf("%s stores a %s: add it to the lists in format.go", file, name)
			}
		}
	}
}
