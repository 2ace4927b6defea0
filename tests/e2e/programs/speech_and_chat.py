"""Uses sherpa-onnx or onnxruntime-genai on the models in a folder, and prints the results."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

RATE = 16000
TIME = np.arange(4 * RATE) / RATE
BEEPS = (0.8 * np.sin(2 * np.pi * 300 * TIME * (1 + TIME)) * (TIME % 2 > 1)).astype(np.float32)


def speech(folder: Path) -> dict[str, Any]:
    import sherpa_onnx as sherpa

    detector = sherpa.VoiceActivityDetector(
        sherpa.VadModelConfig(silero_vad=sherpa.SileroVadModelConfig(model=str(folder / "detector.onnx"))), 30
    )
    for at in range(0, len(BEEPS), 512):
        detector.accept_waveform(BEEPS[at : at + 512])
    detector.flush()
    segments = []
    while not detector.empty():
        segments += [detector.front.start, len(detector.front.samples)]
        detector.pop()

    tokens, heard = str(folder / "tokens.txt"), str(folder / "heard.txt")
    recognizer = sherpa.OfflineRecognizer.from_nemo_ctc(str(folder / "recognizer.onnx"), heard)
    stream = recognizer.create_stream()
    stream.accept_waveform(RATE, BEEPS)
    recognizer.decode_stream(stream)

    voice = sherpa.OfflineTtsVitsModelConfig(model=str(folder / "voice.onnx"), tokens=tokens)
    speaker = sherpa.OfflineTts(sherpa.OfflineTtsConfig(model=sherpa.OfflineTtsModelConfig(vits=voice)))
    return {
        "segments": segments,
        "heard": list(stream.result.text.encode()),
        "audio": list(map(float, speaker.generate("a bad cab").samples)),
    }


def chat(folder: Path) -> dict[str, Any]:
    import onnxruntime_genai as genai

    model, results = genai.Model(str(folder)), {}
    for shares_buffers in (True, False):
        settings = genai.GeneratorParams(model)
        settings.set_search_options(max_length=40, min_length=40, past_present_share_buffer=shares_buffers)
        generator = genai.Generator(model, settings)
        generator.append_tokens([5, 9, 11, 3])
        while not generator.is_done():
            generator.generate_next_token()
        results[f"tokens {shares_buffers}"] = generator.get_sequence(0).tolist()
    return results


if __name__ == "__main__":
    results = {"speech": speech, "chat": chat}[sys.argv[1]](Path(sys.argv[2]))
    mapped = {
        line.split()[-1]
        for line in Path("/proc/self/maps").read_text().splitlines()
        if "libonnxruntime.so" in line
    }
    print(json.dumps([sorted(mapped), results]))
