"""The catalogue's detectors, and the automatic loop, as estimators with PyOD's interface.

A parameter that is None is chosen as `andon run --method` chooses it. Those typed `object` are PyOD's alone.
"""

# Written by `make references`.
from dataclasses import dataclass
from typing import Literal

from andon._estimator import Auto, Detector, GraphDetector, ImageDetector, SeriesDetector

__all__ = [
    "ABOD",
    "Auto",
    "AutoEncoder",
    "Autoformer",
    "CBLOF",
    "COPOD",
    "CUSUM",
    "Composition",
    "ControlLimits",
    "CrossPrediction",
    "DLinear",
    "DeepSVDD",
    "Detector",
    "DynamicPCA",
    "ECOD",
    "EWMA",
    "ExtendedIForest",
    "FEDformer",
    "FeatureBagging",
    "GMM",
    "GraphAutoencoder",
    "GraphEvidence",
    "HBOS",
    "IForest",
    "INNE",
    "ITransformer",
    "Informer",
    "KNN",
    "LOF",
    "LSCP",
    "LocalReconstruction",
    "MCD",
    "Mahalanobis",
    "MatrixProfile",
    "MovingHbos",
    "OCSVM",
    "PCA",
    "PaDiM",
    "PatchCore",
    "PatchNeighbours",
    "PatchTST",
    "PeerResidual",
    "ResidualEWMA",
    "SUOD",
    "SeasonalResidual",
    "SpectralResidual",
    "TimeMixer",
    "TimeXer",
    "TimesNet",
    "VAE",
    "VAR",
    "WindowKNN",
]


@dataclass(kw_only=True, repr=False, eq=False)
class KNN(Detector):
    """Flags rows unlike any healthy row; copes with several operating modes.

    Parameters:
        n_neighbors: Neighbours averaged; raise it to expose small clusters. From 1 to 1000; as a rule 3.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_neighbors: int | None = None
    max_rows: int | None = None
    method: object = None
    radius: object = None
    algorithm: object = None
    leaf_size: object = None
    metric: object = None
    p: object = None
    metric_params: object = None

    _method = "knn"
    _catalogue_names = {
        "n_neighbors": "k",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class IForest(Detector):
    """Flags rows that a few random cuts set apart; quick, and tolerant of long tails.

    Parameters:
        n_estimators: Trees in the forest. From 1 to 5000; as a rule 100.
        max_samples: Healthy rows that each tree is grown on. From 2 to 8192; as a rule 256.
        beyond: Weight of values outside the healthy range; 0 gives the paper's score. From 0 to 10; as a rule 0.1.
    """

    n_estimators: int | None = None
    max_samples: float | Literal["auto"] | None = None
    beyond: float | None = None
    max_features: object = None
    bootstrap: object = None
    behaviour: object = None
    verbose: object = None

    _method = "iforest"
    _most_samples = 8192
    _catalogue_names = {
        "n_estimators": "trees",
        "max_samples": "samples",
        "beyond": "beyond",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ECOD(Detector):
    """Flags rows with many values in their columns' tails; blind to relations between columns.

    Parameters:
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 8192.
    """

    max_rows: int | None = None

    _method = "ecod"
    _catalogue_names = {
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PCA(Detector):
    """The process-monitoring pair: T-squared within the main directions, SPE for what they leave.

    Parameters:
        variance: Share of the variance inside the principal subspace. From 0.01 to 1; as a rule 0.9.
    """

    variance: float | None = None
    n_components: object = None
    n_selected_components: object = None
    copy: object = None
    whiten: object = None
    svd_solver: object = None
    tol: object = None
    weighted: object = None
    standardization: object = None

    _method = "pca"
    _catalogue_names = {
        "variance": "variance",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Mahalanobis(Detector):
    """Distance from the healthy mean, allowing for correlation; assumes one operating mode.

    Parameters:
        ridge: Added to each variance; raise it for few rows. From 1e-06 to 100; as a rule 0.01.
    """

    ridge: float | None = None

    _method = "mahalanobis"
    _catalogue_names = {
        "ridge": "ridge",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class CrossPrediction(Detector):
    """Predicts each column from the others; finds a value that is plausible alone but not here.

    Parameters:
        ridge: Least penalty on the weights; few rows per column add to it. From 1e-06 to 100; as a rule 0.002.
    """

    ridge: float | None = None

    _method = "cross_prediction"
    _catalogue_names = {
        "ridge": "ridge",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class LOF(Detector):
    """Flags rows in sparser surroundings than their neighbours'; suits modes of unequal spread.

    Parameters:
        n_neighbors: Neighbours that make up a row's surroundings. From 1 to 1000; as a rule 20.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_neighbors: int | None = None
    max_rows: int | None = None
    algorithm: object = None
    leaf_size: object = None
    metric: object = None
    p: object = None
    metric_params: object = None
    novelty: object = None

    _method = "lof"
    _catalogue_names = {
        "n_neighbors": "k",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class CBLOF(Detector):
    """Flags rows far from the centre of every common operating mode; makes a very small model.

    Parameters:
        n_clusters: Clusters that k-means looks for. From 1 to 1000; as a rule 8.
        alpha: Share of the rows that the large clusters hold together. From 0.5 to 1; as a rule 0.9.
        beta: How many times larger the smallest large cluster is than the next. From 1 to 1000; as a rule 5.
    """

    n_clusters: int | None = None
    alpha: float | None = None
    beta: float | None = None
    clustering_estimator: object = None
    use_weights: object = None
    check_estimator: object = None

    _method = "cblof"
    _catalogue_names = {
        "n_clusters": "clusters",
        "alpha": "alpha",
        "beta": "beta",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class INNE(Detector):
    """Flags rows outside, or only in wide, spheres around random healthy rows; adapts to local density.

    Parameters:
        n_estimators: Sets of spheres in the ensemble. From 1 to 2000; as a rule 200.
        max_samples: Healthy rows in each set; each is the centre of a sphere. From 2 to 256; as a rule 8.
    """

    n_estimators: int | None = None
    max_samples: float | Literal["auto"] | None = None

    _method = "inne"
    _most_samples = 256
    _catalogue_names = {
        "n_estimators": "estimators",
        "max_samples": "samples",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class COPOD(Detector):
    """Like ecod, but favours the long tail of each skewed column.

    Parameters:
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 8192.
    """

    max_rows: int | None = None

    _method = "copod"
    _catalogue_names = {
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class HBOS(Detector):
    """Flags values in sparse bins of their columns' histograms; the quickest, and blind to relations.

    Parameters:
        n_bins: Bins of equal width in each column. From 2 to 1000; as a rule 10.
        alpha: Added to each density, so that an empty bin is not infinitely odd. From 1e-06 to 1; as a rule 0.1.
        tol: Bin widths past the range that still count as the last bin. From 0 to 1; as a rule 0.5.
    """

    n_bins: int | None = None
    alpha: float | None = None
    tol: float | None = None

    _method = "hbos"
    _catalogue_names = {
        "n_bins": "bins",
        "alpha": "alpha",
        "tol": "tolerance",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class OCSVM(Detector):
    """Draws a smooth boundary around the healthy rows; overlooks narrow gaps between them.

    Parameters:
        nu: Share of the healthy rows that become support vectors, at least. From 0.001 to 1; as a rule 0.5.
        gamma: Sharpness of the kernel; 0 means one over the number of columns. From 0 to 1000; as a rule 0.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    nu: float | None = None
    gamma: float | Literal["auto"] | None = None
    max_rows: int | None = None
    kernel: object = None
    degree: object = None
    coef0: object = None
    tol: object = None
    shrinking: object = None
    cache_size: object = None
    verbose: object = None
    max_iter: object = None

    _method = "ocsvm"
    _catalogue_names = {
        "nu": "nu",
        "gamma": "gamma",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ABOD(Detector):
    """Flags rows whose neighbours are far and all lie in one direction.

    Parameters:
        n_neighbors: Neighbours whose directions are compared. From 3 to 100; as a rule 5.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_neighbors: int | None = None
    max_rows: int | None = None
    method: object = None
    algorithm: object = None
    leaf_size: object = None
    metric: object = None
    p: object = None
    metric_params: object = None

    _method = "abod"
    _catalogue_names = {
        "n_neighbors": "k",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class MCD(Detector):
    """Like mahalanobis, but fitted to the tightest half of the rows, so faults among them do no harm.

    Parameters:
        support_fraction: Share of the healthy rows that the ellipse must hold. From 0.5 to 1; as a rule 0.5.
        ridge: Added to each variance; raise it for few rows. From 1e-06 to 100; as a rule 0.01.
        starts: Random starts of the search. From 1 to 1000; as a rule 50.
    """

    support_fraction: float | None = None
    ridge: float | None = None
    starts: int | None = None
    store_precision: object = None
    assume_centered: object = None

    _method = "mcd"
    _catalogue_names = {
        "support_fraction": "support",
        "ridge": "ridge",
        "starts": "starts",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class GMM(Detector):
    """Like mahalanobis for a few operating modes, each with its own correlations.

    Parameters:
        n_components: Normal distributions in the mixture: the operating modes. From 1 to 64; as a rule 4.
        ridge: Added to each variance; raise it for few rows. From 1e-06 to 100; as a rule 0.01.
    """

    n_components: int | None = None
    ridge: float | None = None
    covariance_type: object = None
    tol: object = None
    reg_covar: object = None
    max_iter: object = None
    n_init: object = None
    init_params: object = None

    _method = "gmm"
    _catalogue_names = {
        "n_components": "components",
        "ridge": "ridge",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ExtendedIForest(Detector):
    """Like iforest, with slanting cuts that also catch a broken relation between columns.

    Parameters:
        n_estimators: Trees in the forest. From 1 to 5000; as a rule 100.
        max_samples: Healthy rows that each tree is grown on. From 2 to 8192; as a rule 256.
        columns: Columns that each cut combines. From 2 to 1000; as a rule 3.
        beyond: Weight of values outside the healthy range; 0 gives the paper's score. From 0 to 10; as a rule 0.1.
    """

    n_estimators: int | None = None
    max_samples: float | Literal["auto"] | None = None
    columns: int | None = None
    beyond: float | None = None

    _method = "extended_iforest"
    _most_samples = 8192
    _catalogue_names = {
        "n_estimators": "trees",
        "max_samples": "samples",
        "columns": "columns",
        "beyond": "beyond",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class FeatureBagging(Detector):
    """Averages lof over random choices of columns; steadier than lof where many columns are noise.

    Parameters:
        n_estimators: Choices of columns in the ensemble. From 1 to 100; as a rule 10.
        n_neighbors: Neighbours that make up a row's surroundings. From 1 to 1000; as a rule 20.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_estimators: int | None = None
    n_neighbors: int | None = None
    max_rows: int | None = None
    base_estimator: object = None
    max_features: object = None
    bootstrap_features: object = None
    check_estimator: object = None
    combination: object = None
    verbose: object = None

    _method = "feature_bagging"
    _catalogue_names = {
        "n_estimators": "estimators",
        "n_neighbors": "k",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class LSCP(Detector):
    """Runs lof at several sizes, and for each row averages those that agree on its surroundings.

    Parameters:
        detectors: Local outlier factors, with evenly spaced neighbour counts. From 2 to 50; as a rule 4.
        n_neighbors: Neighbours of the largest of them. From 1 to 1000; as a rule 40.
        local_region_size: Healthy rows near a row on which the detectors are compared. From 2 to 1000; as a rule
            30.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    detectors: int | None = None
    n_neighbors: int | None = None
    local_region_size: int | None = None
    max_rows: int | None = None
    detector_list: object = None
    local_max_features: object = None
    n_bins: object = None

    _method = "lscp"
    _catalogue_names = {
        "detectors": "detectors",
        "n_neighbors": "k",
        "local_region_size": "region",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class SUOD(Detector):
    """Averages lof, hbos, copod and iforest; seldom the best, and seldom poor.

    Parameters:
        n_neighbors: Neighbours of one lof; the other has three quarters as many. From 1 to 1000; as a rule 20.
        dimensions: Of the projection; 0 means half the columns, kept within 16 to 128. From 0 to 1000; as a rule 0.
        n_estimators: Of one iforest; the others have half as many and half as many again. From 2 to 1000; as a rule
            100.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_neighbors: int | None = None
    dimensions: int | None = None
    n_estimators: int | None = None
    max_rows: int | None = None
    base_estimators: object = None
    combination: object = None
    verbose: object = None

    _method = "suod"
    _catalogue_names = {
        "n_neighbors": "k",
        "dimensions": "dimensions",
        "n_estimators": "trees",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ControlLimits(Detector):
    """The one column that lies farthest from its healthy mean; many quiet columns do not dilute it."""

    _method = "control_limits"
    _catalogue_names = {}


@dataclass(kw_only=True, repr=False, eq=False)
class LocalReconstruction(Detector):
    """Rebuilds a row from its nearest healthy rows; finds one wrong value where relations bend.

    Parameters:
        n_neighbors: Neighbours that rebuild a row. From 1 to 200; as a rule 20.
        ridge: Penalty on the weights, as a share of the neighbours' mean squared distance. From 0.001 to 100; as a
            rule 0.1.
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 12000.
    """

    n_neighbors: int | None = None
    ridge: float | None = None
    max_rows: int | None = None

    _method = "local_reconstruction"
    _catalogue_names = {
        "n_neighbors": "k",
        "ridge": "ridge",
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class AutoEncoder(Detector):
    """A network that rebuilds rows from a short code; finds broken curved relations.

    Parameters:
        width: Values in a hidden layer. From 4 to 256; as a rule 64.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.015.
    """

    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    preprocessing: object = None
    epoch_num: object = None
    optimizer_name: object = None
    optimizer_params: object = None
    device: object = None
    verbose: object = None
    hidden_activation_name: object = None
    batch_norm: object = None
    dropout_rate: object = None
    hidden_neuron_list: object = None

    _method = "autoencoder"
    _catalogue_names = {
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class VAE(Detector):
    """An autoencoder whose code is kept smooth and close to normal.

    Parameters:
        width: Values in a hidden layer. From 4 to 256; as a rule 64.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.015.
    """

    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    preprocessing: object = None
    epoch_num: object = None
    optimizer_name: object = None
    optimizer_params: object = None
    device: object = None
    verbose: object = None
    hidden_activation_name: object = None
    batch_norm: object = None
    dropout_rate: object = None
    beta: object = None
    capacity: object = None
    encoder_neuron_list: object = None
    decoder_neuron_list: object = None
    latent_dim: object = None
    output_activation_name: object = None

    _method = "vae"
    _catalogue_names = {
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class DeepSVDD(Detector):
    """A network that draws healthy rows to one point; the score is the distance left.

    Parameters:
        width: Values in a hidden layer. From 4 to 256; as a rule 64.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
    """

    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    n_features: object = None
    use_ae: object = None
    hidden_neurons: object = None
    optimizer: object = None
    epochs: object = None
    dropout_rate: object = None
    l2_regularizer: object = None
    preprocessing: object = None
    verbose: object = None

    _method = "deep_svdd"
    _catalogue_names = {
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class VAR(SeriesDetector):
    """Predicts each row from the last few; finds jumps, shifts and changed dynamics.

    Parameters:
        lags: Earlier rows that predict the next; 0 chooses by the history's size. From 0 to 256; as a rule 0.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    lags: int | None = None
    persistence: float | None = None

    _method = "var"
    _catalogue_names = {
        "lags": "lags",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class EWMA(SeriesDetector):
    """An exponentially weighted control chart per sensor; finds small lasting shifts.

    Parameters:
        weight: Weight of the newest reading; lower finds smaller shifts. From 0.001 to 1; as a rule 0.2.
        cap: Most that an average carries forward, so that it falls soon after a fault. From 1 to 1000000; as a rule
            4.
    """

    weight: float | None = None
    cap: float | None = None

    _method = "ewma"
    _catalogue_names = {
        "weight": "weight",
        "cap": "cap",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ResidualEWMA(SeriesDetector):
    """An EWMA chart of what the other sensors do not explain; finds one that slowly parts from them.

    Parameters:
        weight: Weight of the newest reading; lower finds smaller shifts. From 0.001 to 1; as a rule 0.2.
        cap: Most that an average carries forward, so that it falls soon after a fault. From 1 to 1000000; as a rule
            4.
        ridge: Least penalty on the regressions' weights. From 1e-06 to 100; as a rule 0.002.
        explained: Share of a sensor's variance that the others must explain; any other sensor is charted as it is.
            From 0 to 1; as a rule 0.8.
    """

    weight: float | None = None
    cap: float | None = None
    ridge: float | None = None
    explained: float | None = None

    _method = "residual_ewma"
    _catalogue_names = {
        "weight": "weight",
        "cap": "cap",
        "ridge": "ridge",
        "explained": "explained",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class CUSUM(SeriesDetector):
    """A cumulative-sum control chart per sensor; quickest to find a small step.

    Parameters:
        slack: Deviations that a reading may stray without adding to the sum. From 0 to 10; as a rule 0.5.
        cap: Most that a sum carries forward, so that it falls soon after a fault. From 1 to 1000000; as a rule 12.
    """

    slack: float | None = None
    cap: float | None = None

    _method = "cusum"
    _catalogue_names = {
        "slack": "slack",
        "cap": "cap",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class WindowKNN(SeriesDetector):
    """Flags a stretch shaped unlike any healthy one; best on cycles and repeated recipes.

    Parameters:
        window: Rows in a window; 0 chooses by the number of sensors. From 0 to 4096; as a rule 0.
        n_neighbors: Neighbours averaged. From 1 to 1000; as a rule 3.
        max_windows: Healthy windows kept; a longer history is sampled. From 10 to 1000000; as a rule 2048.
    """

    window: int | None = None
    n_neighbors: int | None = None
    max_windows: int | None = None

    _method = "window_knn"
    _catalogue_names = {
        "window": "window",
        "n_neighbors": "k",
        "max_windows": "max_windows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class MatrixProfile(SeriesDetector):
    """Flags a sensor whose recent shape, at any level and size, matches none in its healthy history.

    Parameters:
        window: Rows in a window; 0 chooses by the history's size. From 0 to 4096; as a rule 0.
        max_windows: Healthy windows kept per sensor; a longer history is sampled. From 10 to 1000000; as a rule
            2048.
    """

    window: int | None = None
    max_windows: int | None = None

    _method = "matrix_profile"
    _catalogue_names = {
        "window": "window",
        "max_windows": "max_windows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class SpectralResidual(SeriesDetector):
    """Flags a spike or a sudden step that a sensor's recent rhythms do not account for.

    Parameters:
        window: Rows in a window; 0 chooses by the history's size. From 0 to 1024; as a rule 0.
    """

    window: int | None = None

    _method = "spectral_residual"
    _catalogue_names = {
        "window": "window",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class SeasonalResidual(SeriesDetector):
    """Compares each reading with the same point of the last cycles; for daily and batch rhythms.

    Parameters:
        period: Rows in a cycle; 0 finds each sensor's own. From 0 to 32768; as a rule 0.
        cycles: Earlier cycles whose median is the expected reading. From 1 to 9; as a rule 3.
    """

    period: int | None = None
    cycles: int | None = None

    _method = "seasonal_residual"
    _catalogue_names = {
        "period": "period",
        "cycles": "cycles",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class DynamicPCA(SeriesDetector):
    """PCA on each row with the last few, so that relations with a delay are watched too.

    Parameters:
        lags: Earlier rows joined to each row. From 1 to 64; as a rule 2.
        variance: Share of the variance inside the principal subspace. From 0.01 to 1; as a rule 0.9.
    """

    lags: int | None = None
    variance: float | None = None

    _method = "dynamic_pca"
    _catalogue_names = {
        "lags": "lags",
        "variance": "variance",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PeerResidual(SeriesDetector):
    """Expects each sensor from its peers and the last rows; finds a broken relation in a coupled process.

    Parameters:
        lags: Earlier rows that each expected value also rests on. From 1 to 64; as a rule 2.
        ridge: Penalty on the weights. From 1e-06 to 100; as a rule 0.005.
    """

    lags: int | None = None
    ridge: float | None = None

    _method = "peer_residual"
    _catalogue_names = {
        "lags": "lags",
        "ridge": "ridge",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class MovingHbos(SeriesDetector):
    """Asks how rare each sensor's recent level, roughness and spread are; finds dull and noisy ones too.

    Parameters:
        quick: Span in rows of the quick level and roughness. From 1 to 4096; as a rule 8.
        slow: Span in rows of the slow level, roughness and spread. From 2 to 4096; as a rule 48.
        n_bins: Bins across the healthy range of each statistic. From 2 to 200; as a rule 24.
        cap: Healthy ranges by which a statistic is carried beyond its own, so that alarms end. From 0 to 10; as a
            rule 1.
        beyond: What each deviation beyond the range adds, besides its logarithm. From 0 to 10; as a rule 0.2.
    """

    quick: int | None = None
    slow: int | None = None
    n_bins: int | None = None
    cap: float | None = None
    beyond: float | None = None

    _method = "moving_hbos"
    _catalogue_names = {
        "quick": "quick",
        "slow": "slow",
        "n_bins": "bins",
        "cap": "cap",
        "beyond": "beyond",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class DLinear(SeriesDetector):
    """Linear maps of each sensor's trend and of the rest; the quickest network.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "dlinear"
    _catalogue_names = {
        "window": "window",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PatchTST(SeriesDetector):
    """Attention among patches of each sensor by itself.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "patchtst"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class ITransformer(SeriesDetector):
    """Attention across sensors, each of whose windows is one token.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "itransformer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class TimeXer(SeriesDetector):
    """Attention among a sensor's patches, informed by the other sensors.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "timexer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class TimeMixer(SeriesDetector):
    """Mixes trends and cycles across three time scales.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "timemixer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class TimesNet(SeriesDetector):
    """Folds each window at its strongest periods, and convolves it.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "timesnet"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Informer(SeriesDetector):
    """An encoder and a decoder with sparse attention.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "informer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Autoformer(SeriesDetector):
    """Matches a window with its own delayed copies, and adds up trends.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "autoformer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class FEDformer(SeriesDetector):
    """Attends among a few frequencies, and adds up trends.

    Parameters:
        window: Earlier rows that the network sees. From 4 to 512; as a rule 32.
        width: Values in a hidden layer. From 4 to 256; as a rule 16.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
        persistence: Weight of the residuals' signed moving average. From 0 to 10; as a rule 0.25.
    """

    window: int | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None
    persistence: float | None = None

    _method = "fedformer"
    _catalogue_names = {
        "window": "window",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
        "persistence": "persistence",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class GraphEvidence(GraphDetector):
    """Weighs a node's links, its attributes and how it differs from its neighbours as separate witnesses.

    Parameters:
        max_rows: Healthy rows kept; a longer history is sampled. From 10 to 1000000; as a rule 8192.
    """

    max_rows: int | None = None

    _method = "graph_evidence"
    _catalogue_names = {
        "max_rows": "max_rows",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class GraphAutoencoder(GraphDetector):
    """A network that rebuilds each node from the means over its surroundings, two links deep.

    Parameters:
        structure: Weight of the error in the graph's features; the attributes have the rest. From 0.01 to 0.99; as
            a rule 0.5.
        width: Values in a hidden layer. From 4 to 256; as a rule 64.
        layers: Hidden or encoder layers. From 1 to 4; as a rule 2.
        steps: Most steps of training; lowered to fit the budget. From 10 to 100000; as a rule 400.
        batch_size: Examples in a step; 0 takes 64 rows, or up to 32 windows. From 0 to 1024; as a rule 0.
        lr: Adam's greatest learning rate. From 1e-05 to 1; as a rule 0.005.
    """

    structure: float | None = None
    width: int | None = None
    layers: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    lr: float | None = None

    _method = "graph_autoencoder"
    _catalogue_names = {
        "structure": "structure",
        "width": "width",
        "layers": "layers",
        "steps": "steps",
        "batch_size": "batch",
        "lr": "rate",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PatchNeighbours(ImageDetector):
    """Flags scratches, dents and stains, as patches unlike any good one.

    Parameters:
        highest_share: The share of an image's patches that make its score. From 0 to 1; as a rule 0.01.
        max_patches: The most good patches kept. From 16 to 500000; as a rule 24000.
        turns: Each good image is learnt at this many angles; for few images of a part that may lie any way round.
            From 1 to 16; as a rule 1.
    """

    highest_share: float | None = None
    max_patches: int | None = None
    turns: int | None = None

    _method = "patch_neighbours"
    _catalogue_names = {
        "highest_share": "highest_share",
        "max_patches": "max_patches",
        "turns": "turns",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PatchCore(ImageDetector):
    """Flags the one patch that is least like any good patch.

    Parameters:
        share: The share of the good patches that the coreset keeps. From 0.001 to 1; as a rule 0.1.
        max_patches: The most patches that it keeps. From 16 to 500000; as a rule 10000.
        turns: Each good image is learnt at this many angles; for few images of a part that may lie any way round.
            From 1 to 16; as a rule 1.
    """

    share: float | None = None
    max_patches: int | None = None
    turns: int | None = None

    _method = "patchcore"
    _catalogue_names = {
        "share": "share",
        "max_patches": "max_patches",
        "turns": "turns",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class PaDiM(ImageDetector):
    """Flags a place unlike the same place in good images; for parts held in a fixture.

    Parameters:
        dimensions: The features are projected to this many. From 1 to 128; as a rule 64.
        ridge: Added to each variance, as a share of the mean one. From 0.0001 to 100; as a rule 0.1.
    """

    dimensions: int | None = None
    ridge: float | None = None

    _method = "padim"
    _catalogue_names = {
        "dimensions": "dimensions",
        "ridge": "ridge",
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Composition(ImageDetector):
    """Flags wrong, missing and misplaced pieces; for parts that lie the same way.

    Parameters:
        cells: Cells along each side of a square; fewer let the pieces move more. From 1 to 24; as a rule 14.
        ridge: The regression's penalty, as a share of a good image's squared distance from their mean. From 0.001
            to 1000000; as a rule 0.1.
    """

    cells: int | None = None
    ridge: float | None = None

    _method = "composition"
    _catalogue_names = {
        "cells": "cells",
        "ridge": "ridge",
    }
