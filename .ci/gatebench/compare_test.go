package main

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

// The test binary stands in for gatebench when it is started as an upstream.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "upstream" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestEveryRowIsMeasuredForAPeer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the memory rows need Linux")
	}
	upstream := os.Args[0] + " upstream -tools 1000"
	c, err := parseComparison([]string{
		"-rounds=1", "-for=10ms", "-settle=0", "-idle=10ms",
		"-peer=direct", "-stdio", upstream, "-serve", upstream + " -http 127.0.0.1:{port}", "-http=http://127.0.0.1:{port}",
	})
	if err == nil {
		err = c.run()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rows {
		_, measured := c.results[cell{r.key, "direct"}][0][r.figure]
		if _, hasFloor := c.results.median(cell{r.against, floorName}, r.figure); !measured || hasFloor != (r.against != "") {
			t.Errorf("%s: measured %v, floor %v", r.key, measured, hasFloor)
		}
	}
}

func TestTable(t *testing.T) {
	rounds := func(figure string, values ...float64) (all []figures) {
		for _, value := range values {
			all = append(all, figures{figure: value, "processes": 3})
		}
		return all
	}
	all := results{
		{"stdio-small", productName}:   rounds("small_p50_ms", 9, 0.07, 0.06),
		{"stdio-small", floorName}:     rounds("small_p50_ms", 0.01),
		{"http-small", floorName}:      rounds("small_p50_ms", 0.1),
		{"stdio-clients", productName}: rounds(throughput, 1000, 1800),
		{"stdio-clients", floorName}:   rounds(throughput, 10000),
		{"start", productName}:         append(rounds("spawn_p50_ms", 1), nil),
		{"idle-memory", productName}:   rounds("pss_mib", 20),
	}
	picked, err := pickRows("stdio-small,stdio-c,start,idle-memory")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	all.writeTable(&got, picked, []string{floorName, productName})
	const want = `| row | floor | mcptray | ratio | goal | result |
| --- | --- | --- | --- | --- | --- |
| stdio, small call | 0.01 ms | 0.07 ms | 0.70 | ≤ 0.9 × HTTP floor | met |
| stdio, 8 clients | 10000/s | 1400/s | 0.14 | ≥ 0.15 × floor | short |
| client start to tool list |  | failed |  | ≤ 1.5 × floor |  |
| 20 idle servers, whole tree |  | 20 MiB PSS, 2 running |  | ≤ 24 MiB PSS | short |
`
	if got.String() != want {
		t.Errorf("got\n%s", got.String())
	}
}
