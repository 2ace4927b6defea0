// An AudioWorklet whose output is the running sum of its blocks, by a model.
import { open } from "./lib/opkiln.mjs";

registerProcessor("sum", class extends AudioWorkletProcessor {
  x = new Float32Array(128);
  state = new Float32Array(128);

  constructor({ processorOptions: { wasm, model } }) {
    super();
    open(model, { wasm, threads: 2 }).then((session) => {
      const dims = [128];
      this.run = session.bind({ x: { dims, data: this.x }, state: { dims, data: this.state } }, { next: this.state });
    }).then(() => this.port.postMessage("ready"), (error) => this.port.postMessage(error.stack));
  }

  process([[input]], [[output]]) {
    this.x.set(input);
    this.run();
    output.set(this.state);
    return true;
  }
});
