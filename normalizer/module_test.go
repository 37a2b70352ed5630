package normalizer_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/driftgate/driftgate/internal/testenv"
	"github.com/driftgate/driftgate/normalizer"
)

const modules = `
-- esm.mjs --
console.log("loading");
setInterval(() => {}, 1000);
export const limit = 3;
export function create(...args) {
  let frames = 0;
  return {
    push(frame) {
      console.log("pushed\n");
      process.stdout.write("pushed\n\n");
      if (frame === "throw") throw new TypeError("bad\n\nframe");
      if (frame === "exit") process.exit(5);
      frames++;
      return frame === null ? undefined : [frame];
    },
    flush: () => [{ frames, args }],
  };
}
export default async () => ({ push: async (frame) => [frame, frame], flush: async () => [] });
-- with # and space/common.cjs --
Object.assign(module.exports, { create: () => ({ push: () => ["cjs"], flush: () => [] }) });
-- bare.cjs --
module.exports = () => ({ push: () => ["bare"], flush: () => [] });
-- broken.mjs --
import "no-such-package";
`

func TestModule(t *testing.T) {
	testenv.Program(t, "node")
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(modules)), dir); err != nil {
		t.Fatal(err)
	}
	long := `"` + strings.Repeat("é\u2028", 1<<17) + `"`
	tests := []struct{ name, module, threadID, frames, want string }{
		{"logging stays out of the events", "esm.mjs#create", "", `{"a":1} null`, `{"a":1} {"frames":2,"args":[]} `},
		{"each stream starts afresh", "esm.mjs#create", "", ``, `{"frames":0,"args":[]} `},
		{"a thread id", "esm.mjs#create", "t1", ``, `{"frames":0,"args":[{"threadId":"t1"}]} `},
		{"a long frame with line separators", "esm.mjs#create", "", long, long + ` {"frames":1,"args":[]} `},
		{"text that is not JSON", "esm.mjs#create", "", `oops`, `"oops" …`},
		{"an exception", "esm.mjs#create", "", `1 "throw"`, `crash: the normalizer threw on frame 2: TypeError: bad frame     at …`},
		{"an exit", "esm.mjs#create", "", `"exit"`, `crash: the normalizer exited with status 5 …`},
		{"life after both", "esm.mjs#create", "", `1`, `1 {"frames":1,"args":[]} `},
		{"an async default export", "esm.mjs", "", `1`, `1 1 `},
		{"CommonJS", "with # and space/common.cjs#create", "", `1`, `"cjs" `},
		{"CommonJS, the module itself", "bare.cjs", "", `1`, `"bare" `},
		{"a wrong export", "esm.mjs#limit", "", `1`, `error: cannot load the normalizer esm.mjs#limit: loading it exports no function "limit" (its functions: create, default)`},
		{"a missing import", "broken.mjs#create", "", `1`, `error: cannot load the normalizer broken.mjs#create: Error [ERR_MODULE_NOT_FOUND]…`},
	}
	runners := map[string]normalizer.Runner{}
	for _, tt := range tests {
		if runners[tt.module] == nil {
			runners[tt.module] = newRunner(t, normalizer.Spec{Module: tt.module, Dir: dir})
		}
		t.Run(tt.name, func(t *testing.T) {
			frames := strings.FieldsFunc(tt.frames, func(r rune) bool { return r == ' ' })
			got := outcome(t.Context(), runners[tt.module], tt.threadID, frames...)
			expect(t, strings.ReplaceAll(got, "\n", " "), tt.want)
		})
	}
}
