"""An adapter for each model family. Importing one registers it with ``graphs_of``."""

from mmbus.export.adapters import detector, lesionnet, ucapsnet
from mmbus.export.adapters.graph import Graph, Job, graphs_of
