const worker = new Worker(new URL("worker.mjs", import.meta.url), { type: "module" });
const canvas = document.querySelector("canvas");
const context = canvas.getContext("2d", { willReadFrequently: true });

function classify() {
  const { data } = context.getImageData(0, 0, 28, 28);
  worker.postMessage(Float32Array.from({ length: 28 * 28 }, (_, i) => data[4 * i + 3] / 255));
}

canvas.onpointermove = ({ buttons, offsetX, offsetY }) => {
  if (!buttons) return;
  context.fillStyle = "white";
  context.fillRect(Math.floor(offsetX / 10) - 1, Math.floor(offsetY / 10) - 1, 2, 2);
};
canvas.onpointerup = classify;

worker.onmessage = ({ data: { api, scores, error } }) => {
  document.getElementById(api).value = error ?? Array.from(scores, (score) => score.toFixed(4)).join(" ");
};
classify();
