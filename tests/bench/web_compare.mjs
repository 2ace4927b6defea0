// Times one job, for web.py. Usage: node web_compare.mjs first|warm JOB.json ENGINE[:THREADS]=FOLDER...
// Prints each engine's seconds, and leaves its first output beside the job.
import fs from "node:fs";
import process from "node:process";

import * as engines from "./web_engines.mjs";

const ROUNDS = 5, MILLISECONDS_PER_ROUND = 100;

const [mode, file, ...choices] = process.argv.slice(2);
const job = JSON.parse(fs.readFileSync(file));
const runs = [], least = [];
for (const [i, choice] of choices.entries()) {
  const [, engine, threads = 1, folder] = choice.match(/^(\w+)(?::(\d+))?=(.*)/), start = performance.now();
  runs[i] = await engines[engine](folder, job, Number(threads));
  const [output] = await runs[i]();
  least[i] = mode === "first" ? performance.now() - start : Infinity;
  fs.writeFileSync(`${file}.${i}`, output);
}
// In turns, as a shared core can be slow for seconds on end.
for (let round = 0; mode === "warm" && round < ROUNDS; ++round) {
  for (const [i, run] of runs.entries()) {
    for (let now = performance.now(), end = now + MILLISECONDS_PER_ROUND; now < end; now = performance.now()) {
      await run();
      least[i] = Math.min(least[i], performance.now() - now);
    }
  }
}
console.log(least.map((milliseconds) => milliseconds / 1e3).join(" "));
process.exit();
