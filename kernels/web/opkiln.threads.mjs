// The workers of a session. opkiln.mjs fetches this only when it is asked for threads and may have them.

const MEMORY_IMPORT = [..."\x03env\x06memory\x02"].map((letter) => letter.charCodeAt(0));
const IS_SHARED = 2;
const NAP_MILLISECONDS = 0.01;

// One file serves pages with and without threads: they differ only in a flag of the imported memory.
function compileShared(bytes) {
  const copy = new Uint8Array(bytes);
  const start = copy.findIndex((_, at) => MEMORY_IMPORT.every((byte, i) => copy[at + i] === byte));
  copy[start + MEMORY_IMPORT.length] |= IS_SHARED;
  return WebAssembly.compile(copy);
}

// Gives the worker, and a promise that it has made its instance.
async function spawn() {
  // In Node, Emscripten's modules set that global to a class of Node's own.
  if (globalThis.process?.versions?.node && !(globalThis.Worker?.prototype instanceof EventTarget)) {
    const threads = "node:worker_threads"; // In a variable, where bundlers do not follow it.
    const node = await import(/* webpackIgnore: true */ /* @vite-ignore */ threads);
    const worker = new node.Worker(new URL("opkiln.worker.mjs", import.meta.url), { execArgv: [] });
    const ready = new Promise((resolve, reject) => worker.once("message", resolve).once("error", reject));
    return { worker, ready: ready.then(() => worker.unref()) };
  }
  const worker = new Worker(new URL("./opkiln.worker.mjs", import.meta.url), { type: "module" });
  const ready = new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }));
  return { worker, ready };
}

const abandoned = new FinalizationRegistry((crew) => crew.stop());

class Crew {
  workers = [];
  #started = 0;
  #neverWoken = new Int32Array(new SharedArrayBuffer(4));

  start(thread, stack) {
    this.workers[this.#started++].postMessage({ thread, stack });
  }

  // A page's own thread may not block.
  nap() {
    if (!globalThis.document) Atomics.wait(this.#neverWoken, 0, 0, NAP_MILLISECONDS);
  }

  // They stop when the session is collected, if it was never closed.
  serve(session) {
    abandoned.register(session, this);
  }

  stop() {
    for (const worker of this.workers.splice(0)) worker.terminate();
  }
}

// The module for a shared memory, such a memory, and `count` workers on both; or null if the page refuses one of those.
export async function share(library, pages, count) {
  const crew = new Crew();
  try {
    const module = await (library.shared ??= compileShared(library.bytes));
    const memory = new WebAssembly.Memory({ ...pages, shared: true });
    // Each instance writes the module's data anew, so all are made before any runs.
    await Promise.all(Array.from({ length: count }, async () => {
      const { worker, ready } = await spawn();
      crew.workers.push(worker);
      worker.postMessage({ module, memory });
      await ready;
    }));
    return { module, memory, crew };
  } catch (error) {
    crew.stop();
    console.warn(`opkiln runs on one thread: ${error.message ?? "opkiln.worker.mjs did not load"}`);
    return null;
  }
}
