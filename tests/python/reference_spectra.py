"""The features of waveforms, written with SciPy. Each takes frames as rows, and gives a row of features for each."""

import numpy as np
from scipy import fft, signal, stats


def levels(frames):
    centred = frames - frames.mean(1, keepdims=True)
    return np.log(np.c_[frames.std(1), abs(centred).max(1), stats.kurtosis(frames, axis=1, fisher=False)])


def band_spectrum(frames):
    density = signal.welch(frames, nperseg=512)[1]
    return np.log(density[:, 1:].reshape(len(frames), 32, -1).mean(2)) / 2


def envelope_spectrum(frames):
    spectrum = fft.rfft(frames)
    width = spectrum.shape[1] // 4
    bands = (spectrum / abs(spectrum))[:, 1 : 1 + 4 * width].reshape(len(frames), 4, width)[..., :-1]
    size = 2 * fft.next_fast_len(width // 2, real=True)
    envelopes = abs(fft.ifft(bands, size, norm="forward"))
    chosen = envelopes[range(len(frames)), stats.kurtosis(envelopes, axis=2).argmax(1)]
    tapered = signal.detrend(chosen, type="constant") * signal.get_window(("tukey", 0.25), size).astype(frames.dtype)
    power = abs(fft.rfft(tapered, 2 * size)) ** 2
    return np.log(np.c_[*(power[:, size >> k : size >> k - 1].mean(1) for k in range(5, 0, -1))]) / 2
