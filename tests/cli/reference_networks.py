"""The networks in NumPy and double precision, one example at a time. `without` leaves out a defining mechanism."""

from dataclasses import dataclass
from math import ceil, erf, gcd, log, sqrt

import numpy as np


@dataclass
class Blueprint:
    design: str
    inputs: int = 3
    outputs: int = 2
    width: int = 8
    layers: int = 2
    window: int = 40
    horizon: int = 6
    classifies: bool = False
    rescales: bool = False
    seed: int = 5


def relu(x):
    return np.maximum(x, 0)


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def attend(q, k, v):
    return softmax(q @ k.T / sqrt(k.shape[1])) @ v


def by_heads(mix):
    def mixed(q, k, v):
        heads = gcd(q.shape[1], 2)
        return np.hstack([mix(*head) for head in zip(*(np.hsplit(x, heads) for x in (q, k, v)), strict=True)])

    return mixed


def moving_average(x, span=25):
    padded = np.pad(x, ((span // 2, span // 2), (0, 0)), "edge")
    return np.array([padded[t : t + span].mean(0) for t in range(len(x))])


def with_length(x, length):
    return np.pad(x, ((0, max(length - len(x), 0)), (0, 0)))[:length]


def with_positions(x):
    channels = np.arange(x.shape[1])
    angles = np.arange(len(x))[:, None] / 1e4 ** (channels // 2 * 2 / len(channels))
    return x + np.where(channels % 2 == 0, np.sin(angles), np.cos(angles))


def greatest(values, count):
    return np.argsort(-values, kind="stable")[:count]


def pairs(x):
    return x[len(x) % 2 :].reshape(-1, 2, x.shape[1])


class Layers:
    """Takes weights from the flat array in the order of use. `sample(stream, population, count)` is Andon's."""

    def __init__(self, blueprint, weights, sample, without=None, noise=None):
        self.b, self.weights, self.draw, self.without, self.noise = blueprint, weights, sample, without, noise
        self.used = self.samples = self.penalty = 0
        self.matrices = []

    def take(self, *shape):
        first, self.used = self.used, self.used + int(np.prod(shape))
        values = self.weights[first : self.used].reshape(shape)
        self.matrices += [values] * (len(shape) == 2)
        return values

    def sample(self, population, count):
        self.samples += 1
        return np.sort(self.draw(self.samples, population, min(count, population)))

    def dense(self, x, outputs):
        return x @ self.take(x.shape[-1], outputs) + self.take(outputs)

    def norm(self, x):
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * self.take(x.shape[-1]) + self.take(x.shape[-1])

    def feed_forward(self, x):
        return self.dense(relu(self.dense(x, 2 * x.shape[-1])), x.shape[-1])

    def convolved(self, x, outputs):
        padded = np.pad(x, ((1, 1), (0, 0)), "edge")
        return self.dense(np.hstack([padded[:-2], x, padded[2:]]), outputs)

    def attention(self, x, context, mix=None):
        q, k, v = (self.dense(part, x.shape[-1]) for part in (x, context, context))
        mix = mix or by_heads(attend)
        mixed = mix(q, k, v) if x.ndim == 2 else np.array([mix(*own) for own in zip(q, k, v, strict=True)])
        return self.dense(mixed, x.shape[-1])

    def encoder(self, x, mix=None):
        x = self.norm(x + self.attention(x, x, mix))
        return self.norm(x + self.feed_forward(x))


class Tables(Layers):
    def hidden(self, x):
        for _ in range(self.b.layers):
            x = relu(self.dense(x, self.b.width))
        return x

    def drawn(self, size):
        return 0 if self.noise is None else np.array([next(self.noise) for _ in range(size)])

    def code(self, x):
        return self.dense(x, min(ceil(self.b.inputs / 2), ceil(self.b.width / 4)))

    def autoencoder(self, x):
        return self.dense(self.hidden(self.code(self.hidden(x + 0.5 * self.drawn(len(x))))), self.b.outputs)

    def vae(self, x):
        features = self.hidden(x)
        mean, variance = self.code(features), np.exp(self.code(features))
        self.penalty = 0.05 * np.sum(mean**2 + variance - np.log(variance) - 1)
        return self.dense(self.hidden(mean + np.sqrt(variance) * self.drawn(len(mean))), self.b.outputs)

    def deep_svdd(self, x):
        for _ in range(self.b.layers):
            x = relu(x @ self.take(len(x), self.b.width))
        x = x @ self.take(len(x), self.b.outputs)
        self.penalty = 1e-4 * sum(np.sum(matrix**2) for matrix in self.matrices)
        return x

    def mlp(self, x):
        x = self.dense(self.hidden(x), self.b.outputs)
        self.penalty = 1e-3 * sum(np.sum(matrix**2) for matrix in self.matrices)
        return x


class Designs(Tables):
    def dlinear(self, past):
        own = past[:, : self.b.outputs]
        trend = own * 0 if self.without == "decomposition" else moving_average(own)
        maps = self.take(self.b.outputs, 2, self.b.window, self.b.horizon)
        future = np.einsum("tc,cth->hc", trend, maps[:, 0]) + np.einsum("tc,cth->hc", own - trend, maps[:, 1])
        return future + self.take(self.b.horizon, self.b.outputs)

    def patches(self, past, overlap):
        length = min(max(self.b.window // 2, 2), 16)
        ends = range(len(past), length - 1, -(length // 2 if overlap else length))[::-1]
        cut = np.array([[past[end - length : end, c] for end in ends] for c in range(self.b.outputs)])
        return self.dense(cut[..., -1:].repeat(length, -1) if self.without == "patches" else cut, self.b.width)

    def head(self, tokens):
        return self.dense(tokens.reshape(len(tokens), -1), self.b.horizon).T

    def patchtst(self, past):
        tokens = self.patches(past, overlap=True)
        tokens = tokens + self.take(*tokens.shape[1:])
        for _ in range(self.b.layers):
            tokens = self.encoder(tokens)
        return self.head(tokens)

    def itransformer(self, past):
        tokens = self.dense(past.T, self.b.width) + self.take(self.b.inputs, self.b.width)
        for _ in range(self.b.layers):
            tokens = self.encoder(tokens, (lambda q, k, v: v) if self.without == "attention across sensors" else None)
        return self.dense(tokens[: self.b.outputs], self.b.horizon).T

    def timexer(self, past):
        own = np.array([with_positions(sensor) for sensor in self.patches(past, overlap=False)])
        others = self.dense(past.T * (self.without != "other sensors"), self.b.width)
        tokens = np.concatenate([own, self.take(self.b.outputs, 1, self.b.width)], 1)
        for _ in range(self.b.layers):
            tokens = self.norm(tokens + self.attention(tokens, tokens))
            tokens[:, -1] = self.norm(tokens[:, -1] + self.attention(tokens[:, -1], others))
            tokens = self.norm(tokens + self.feed_forward(tokens))
        return self.head(tokens)

    def timemixer(self, past):
        def passed(source, target):
            mixed = self.dense(relu(self.dense(source.T, len(target))), len(target)).T
            return target + mixed * (self.without != "mixing of scales")

        half = pairs(past).mean(1)
        scales = [self.convolved(x, self.b.width) for x in (past, half, pairs(half).mean(1))]
        for _ in range(self.b.layers):
            trends = [moving_average(x) for x in scales]
            seasons = [x - trend for x, trend in zip(scales, trends, strict=True)]
            for s in (1, 2):
                seasons[s] = passed(seasons[s - 1], seasons[s])
            for s in (1, 0):
                trends[s] = passed(trends[s + 1], trends[s])
            scales = [scales[s] + self.feed_forward(seasons[s] + trends[s]) for s in range(3)]
        return self.dense(self.dense(np.vstack(scales).T, self.b.horizon).T, self.b.outputs)

    def inception(self, sequences, periods):
        cells = []
        for x, period in zip(sequences, periods, strict=True):
            picture = with_length(x, ceil(len(x) / period) * period).reshape(-1, period, x.shape[1])
            padded = np.pad(picture, ((1, 1), (1, 1), (0, 0)))
            cells.append([padded[t // period :, t % period :][:3, :3].ravel() for t in range(len(x))])
        return (self.dense(sequences, self.b.width) + self.dense(np.array(cells), self.b.width)) / 2

    def timesnet(self, past):
        x = self.dense(with_positions(self.convolved(past, self.b.width)).T, self.b.window + self.b.horizon).T
        amplitudes = np.abs(np.fft.rfft(past, axis=0, norm="ortho")).mean(1)[1:]
        strongest = greatest(amplitudes, 2)
        self.periods = [len(x)] * 2 if self.without == "folding" else len(past) // (strongest + 1)
        for _ in range(self.b.layers):
            inner = self.inception(np.array([x, x]), self.periods)
            folded = self.inception(inner * (1 + np.vectorize(erf)(inner / sqrt(2))) / 2, self.periods)
            x = self.norm(x + np.tensordot(softmax(amplitudes[strongest]), folded, 1))
        return self.dense(x[self.b.window :], self.b.outputs)

    def sparse(self, length, causal):
        count = min(max(3 * ceil(log(length)), 1), length)
        tested = self.sample(length, count)

        def mix(q, k, v):
            likeness = q @ k[tested].T
            active = (
                range(length) if self.without == "sparsity" else greatest(likeness.max(1) - likeness.mean(1), count)
            )
            ends = [t + 1 if causal else length for t in range(length)]
            return np.array(
                [attend(q[t], k[:end], v[:end]) if t in active else v[:end].mean(0) for t, end in enumerate(ends)]
            )

        return by_heads(mix)

    def informer(self, past):
        memory = with_positions(self.convolved(past, self.b.width))
        for layer in range(self.b.layers):
            if layer > 0 and len(memory) > 1:
                memory = relu(self.convolved(memory, self.b.width))
                memory = memory if self.without == "distilling" else pairs(memory).max(1)
            memory = self.encoder(memory, self.sparse(len(memory), causal=False))
        known = self.b.window // 2
        x = with_positions(self.convolved(with_length(past[-known:], known + self.b.horizon), self.b.width))
        x = self.norm(x + self.attention(x, x, self.sparse(len(x), causal=True)))
        x = self.norm(x + self.attention(x, memory))
        return self.dense(self.norm(x + self.feed_forward(x)), self.b.outputs)[known:]

    def decomposed(self, past, trend_of, own_block, cross):
        trends = []

        def seasonal(x):
            trends.append(trend_of(x) * (self.without != "decomposition"))
            return x - trends[-1]

        def centred(x):
            x = self.norm(x)
            return x - x.mean(0)

        memory = self.convolved(past, self.b.width)
        for _ in range(self.b.layers):
            memory = seasonal(memory + own_block(memory))
            memory = seasonal(memory + self.feed_forward(memory))
        memory = centred(memory)
        known = self.b.window // 2
        x = self.convolved(with_length((past - moving_average(past))[-known:], known + self.b.horizon), self.b.width)
        x = seasonal(x + own_block(x))
        x = seasonal(x + self.attention(x, memory, cross))
        x = seasonal(x + self.feed_forward(x))
        trend = self.convolved(sum(trends[-3:]), self.b.outputs) + past[:, : self.b.outputs].mean(0)
        return (trend + self.dense(centred(x), self.b.outputs))[known:]

    def auto_correlation(self, q, k, v):
        if self.without == "auto-correlation":
            return attend(q, k, v)
        k, v = with_length(k, len(q)), with_length(v, len(q))
        q, k = q - q.mean(0), k - k.mean(0)
        likeness = np.array([(q * np.roll(k, delay, 0)).sum(0).mean() for delay in range(len(q))])
        delays = greatest(likeness, max(int(log(len(q))), 1))
        return np.tensordot(softmax(likeness[delays]), [np.roll(v, -delay, 0) for delay in delays], 1)

    def autoformer(self, past):
        mix = self.auto_correlation
        return self.decomposed(past, moving_average, lambda x: self.attention(x, x, mix), mix)

    def modes(self, length):
        modes = self.sample((length + 1) // 2, 16)
        return np.arange(len(modes)) if self.without == "random modes" else modes

    def fedformer(self, past):
        def spectrum(x, modes):
            return np.fft.fft(x, axis=0, norm="ortho")[modes]

        def signal(values, modes, length):
            whole = np.zeros((length, values.shape[1]), complex)
            whole[modes] = values
            return np.fft.ifft(whole, axis=0, norm="ortho").real

        def block(x):
            modes, heads = self.modes(len(x)), gcd(self.b.width, 8)
            values = spectrum(self.dense(x, self.b.width), modes).reshape(len(modes), heads, -1)
            shape = (*values.shape, values.shape[-1])
            mixed = np.einsum("mhi,mhio->mho", values, self.take(*shape) + 1j * self.take(*shape))
            return self.dense(signal(mixed.reshape(len(modes), -1), modes, len(x)), self.b.width)

        def cross(queries, keys, values):
            own, other = self.modes(len(queries)), self.modes(len(keys))

            def mix(q, k, v):
                likeness = (spectrum(q, own) @ spectrum(k, other).conj().T).real / sqrt(2 * k.shape[1])
                return signal(softmax(likeness) @ spectrum(v, other), own, len(q))

            return by_heads(attend if self.without == "frequency attention" else mix)(queries, keys, values)

        def trend(x):
            slow = 1 / (1 + np.exp(-(self.take(1) * x + self.take(1))))
            return (1 - slow) * moving_average(x, 7) + slow * moving_average(x)

        return self.decomposed(past, trend, block, cross)

    def __call__(self, example):
        design = getattr(self, self.b.design)
        if self.b.window == 1:
            return design(example)
        past = example.reshape(self.b.window, -1)
        mean, deviation = (
            (past.mean(0), np.sqrt(past.var(0) + 1e-5)) if self.b.rescales else (0 * past[0], 1 + 0 * past[0])
        )
        own = slice(self.b.outputs)
        return (design((past - mean) / deviation) * deviation[own] + mean[own]).ravel()

    def loss(self, example, goal):
        found = self(example)
        if self.b.window > 1:
            return np.abs(found - goal).mean()
        if not self.b.classifies:
            return np.sum((found - goal) ** 2) + self.penalty
        if len(found) == 1:
            found, goal = np.append(found, 0), np.append(goal, 1 - goal)
        return -goal @ np.log(softmax(found)) + self.penalty
