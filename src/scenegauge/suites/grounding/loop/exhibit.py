"""One episode, for a report or the viewer."""

import numpy as np

from scenegauge.benchmark.exhibits import Exhibit, Picture
from scenegauge.benchmark.records import Answer
from scenegauge.render.palette import INK
from scenegauge.scene.graph import GraphObject, SceneGraph
from scenegauge.suites.grounding.drawing import ANCHOR, TARGET, mixture_over_plan, plan_of
from scenegauge.suites.grounding.loop.records import Replayed, Search, SearchEvidence
from scenegauge.suites.grounding.loop.search import Searched
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.records import position_of

_GLANCE_M = 0.35
_GLANCE = (240, 190, 150)
_SAID = "Blue: what the first sentence says, before any frame. Orange: anchors. Green: the target."
_WALKED = "Active search. Orange: the walk, and which way the camera looked. Green: the target."


def _search_picture(graph: SceneGraph, search: Searched, target: GraphObject) -> Picture:
    plan = plan_of(graph, graph.regions, 640, target.center)
    for pose in search.views:
        ahead = pose.rotation[:2, 2] / max(float(np.linalg.norm(pose.rotation[:2, 2])), 1e-6)
        plan.arrow(pose.translation[:2], pose.translation[:2] + _GLANCE_M * ahead, _GLANCE, 1)
    plan.line(search.path_xy, ANCHOR, 2)
    plan.dot(search.path_xy[0], INK)
    plan.write("start", search.path_xy[0], INK, lift_px=16)
    plan.write(target.label, target.center, TARGET, lift_px=18)
    plan.cross(target.center, TARGET)
    return Picture(plan.pixels, _WALKED, wide=True)


def _search_fact(search: Searched) -> tuple[str, str]:
    ending = "not found in"
    if search.found:
        ending = "found after"
    shortest = f"the shortest way is {search.shortest_m:.1f} m"
    return "Active search", f"{ending} {search.walked_m:.1f} m; {shortest}"


def _truth_facts(item: Search, evidence: SearchEvidence) -> list[tuple[str, str]]:
    seen = evidence.first_seen_frame
    facts = [("First seen", "never" if seen is None else f"frame {seen + 1} of {item.frames}")]
    facts += [("False", said.text) for said in evidence.utterances if said.is_false]
    if evidence.groups:
        facts.append(("Groups", ", ".join(evidence.groups)))
    return facts


def episode_exhibit(
    graph: SceneGraph,
    item: Search,
    answer: Answer | None,
    prediction: Replayed | None,
    search: Searched | None,
) -> Exhibit:
    target = None
    mixture = None
    facts = [(f"From frame {each.timestep}", each.text) for each in item.sentences[1:]]
    anchors: list[int] = []
    if answer is not None:
        centre = position_of(answer)
        target = GraphObject(id=-1, label=item.target_label, center=centre, size=(0, 0, 0))
        evidence = SearchEvidence.behind(answer)
        anchors = [key for said in evidence.utterances for key in said.anchor_object_ids]
        facts += _truth_facts(item, evidence)
    if prediction is not None and prediction.mixtures:
        first = prediction.mixtures[0]
        mixture = Mixture.checked(first.weights, first.means, first.covariances)
    if prediction is not None and prediction.steps:
        last = prediction.steps[-1]
        masses = f"{last.surface_mass:.3f}, and {last.vision_surface_mass:.3f} by vision alone"
        facts.append(("Last mass", masses))
    plan = mixture_over_plan(graph, graph.regions, mixture, anchors, target)
    pictures = [Picture(plan, _SAID, wide=True)]
    if search and search.views and target:
        facts.append(_search_fact(search))
        pictures.append(_search_picture(graph, search, target))
    return Exhibit(item.sentences[0].text, facts, pictures)
