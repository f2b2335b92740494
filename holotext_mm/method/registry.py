"""The components of a `DetectionPipeline` by class name, as configs and exports refer to them."""

from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.multiscale.adaptive import AdaptiveScales
from holotext_mm.method.multiscale.scales import FixedScales
from holotext_mm.method.multiscale.windows import SlidingWindows
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression

SCALES = (FixedScales, AdaptiveScales, SlidingWindows)
DECODERS = (GraphPartition, LineFormation, KernelExpansion)
REFINERS = (BackgroundSuppression,)
COMPONENTS: dict[str, type] = {
    component.__name__: component for component in (*SCALES, *DECODERS, *REFINERS)
}
