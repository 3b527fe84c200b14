//go:build linux

package pinning

import (
	"os"
	"path/filepath"
	"testing"

	"mcptray/app/tests/registries"
)

// nodeWithHeaders gives the folder of a Node that came with its headers, which node-gyp would otherwise download.
func nodeWithHeaders(t *testing.T) string {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "node"))
		if err != nil {
			continue
		}
		installation := filepath.Dir(filepath.Dir(program))
		if _, err := os.Stat(filepath.Join(installation, "include/node/node_api.h")); err == nil {
			return installation
		}
	}
	t.Skip("needs a Node with its headers")
	return ""
}

func TestAPackageWithANativeBuildStep(t *testing.T) {
	w := newWorld(t, "npm", "node", "gcc", "g++", "make", "python3")
	w.write(".npmrc", "nodedir="+nodeWithHeaders(t))
	w.registry.PublishNPM(registries.Release{Name: "helper", Version: "1.0.0", Age: registries.Month, Files: map[string]string{
		"index.js":    "module.exports = require('./build/Release/answer.node')",
		"binding.gyp": `{"targets": [{"target_name": "answer", "sources": ["answer.c"]}]}`,
		"answer.c": `#include <node_api.h>
NAPI_MODULE_INIT() { napi_value answer; napi_create_int32(env, 6 * 7, &answer); return answer; }`,
	}})
	w.publishServer("1.0.0", "Says which.", registries.Month)
	w.describe("notes", "npx -y which")
	w.run(0, "approve notes --yes", "notes is ready")
	w.registry.Close()
	w.expectCall("notes__which", "1.0.0 42 call 1")
}
