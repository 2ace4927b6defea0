// One thread of a session. It is sent the module and the memory, and later what to run. It imports nothing, so that a
// bundler may copy it as it is.

const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4)), NAP_MILLISECONDS = 0.01;

let exports;

function instantiate(module, memory) {
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) (imports[from] ??= {})[name] = () => 0;
  imports.env.memory = memory;
  imports.opkiln.nap = () => Atomics.wait(NEVER_WOKEN, 0, 0, NAP_MILLISECONDS);
  imports.opkiln.leave = () => {
    throw null;
  };
  // A trap fails the run too, or its caller would wait for ever.
  imports.opkiln.attempt = (work) => {
    try {
      exports.opkiln_perform(work);
      return true;
    } catch (thrown) {
      if (thrown) console.error(thrown);
      return false;
    }
  };
  ({ exports } = new WebAssembly.Instance(module, imports));
}

function listen(port) {
  port.addEventListener("message", ({ data: { module, memory, thread, stack } }) => {
    if (module) {
      instantiate(module, memory);
      return port.postMessage("ready");
    }
    exports.opkiln_set_stack(stack);
    exports.opkiln_serve(thread);
  });
}

const threads = "node:worker_threads"; // In a variable, where bundlers do not follow it.
if (globalThis.postMessage) listen(globalThis);
else import(/* webpackIgnore: true */ /* @vite-ignore */ threads).then((node) => listen(node.parentPort));
