// Times one job, for web.py. Usage: node web_compare.mjs first|warm JOB.json ENGINE[:THREADS]=FOLDER...
// Prints each engine's seconds, and leaves its first output beside the job.
import fs from "node:fs";
import process from "node:process";

import * as engines from "./web_engines.mjs";

const ROUNDS = 5, MILLISECONDS_PER_ROUND = 100;

const [mode, file, ...choices] = process.argv.slice(2);
const job = JSON.parse(fs.readFileSync(file));
const runs = [], first = [];
for (const [i, choice] of choices.entries()) {
  const [, engine, threads = 1, folder] = choice.match(/^(\w+)(?::(\d+))?=(.*)/), start = performance.now();
  runs[i] = await engines[engine](folder, job, Number(threads));
  const [output] = await runs[i]();
  first[i] = (performance.now() - start) / 1e3;
  fs.writeFileSync(`${file}.${i}`, output);
}
console.log((mode === "first" ? first : await engines.leastSeconds(runs, ROUNDS, MILLISECONDS_PER_ROUND)).join(" "));
process.exit();
