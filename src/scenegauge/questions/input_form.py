"""The form in which an item's frames reach a model: one video, or images with or without their numbers."""

from typing import ClassVar, Literal

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import MediaSetting, ModelSpec
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonRecord
from scenegauge.core.settings import Rules
from scenegauge.models.families import Family
from scenegauge.questions.records import Question


class InputForm(JsonRecord, frozen=True, kw_only=True):
    """Its defaults are the form of runs and trained models that do not record one."""

    stored_in: ClassVar[str] = "run.json"

    media: Literal["images", "video"] = "images"
    frame_labels: bool = False

    def is_video(self, item: Question, frames: int) -> bool:
        return self.media == "video" and frames > 1 and not item.views

    def labels(self, item: Question, frames: int) -> list[str]:
        """Views are numbered also where the frames of a walk would be a video."""
        is_numbered = self.frame_labels or (item.views and self.media == "video")
        if not is_numbered or frames < 2:
            return []
        word = item.media_word.capitalize()
        return [f"{word} {number}" for number in range(1, frames + 1)]

    def in_words(self) -> str:
        if self.media == "video":
            return "video"
        if self.frame_labels:
            return "numbered images"
        return "images without numbers"

    def recorded(self) -> dict[str, object]:
        return {"media": self.media, "frame_labels": self.frame_labels}


def recorded_form(run: RunManifest) -> InputForm | None:
    """None for a run that put no questions to a chat model."""
    if isinstance(run.frames, dict) and "per_item" in run.frames:
        return InputForm.of(run.frames)
    return None


class FormChoice(JsonRecord, frozen=True, kw_only=True):
    """What the user's settings ask for."""

    media: MediaSetting = "auto"
    frame_labels: bool | None = None

    def allows(self, form: InputForm) -> bool:
        has_media = self.media in ("auto", form.media)
        return has_media and self.frame_labels in (None, form.frame_labels)

    def settled(self, as_video: bool, numbered: bool, family: Family | None = None) -> InputForm:
        """`as_video` and `numbered` are what applies where the user has not said."""
        if self.media == "video":
            self._check_video(family)
            return InputForm(media="video")
        if self.media == "auto" and as_video and not self.frame_labels:
            return InputForm(media="video")
        takes_labels = family is None or family.takes_labels
        if self.frame_labels is None:
            return InputForm(frame_labels=numbered and takes_labels)
        if self.frame_labels and family and not takes_labels:
            raise ScenegaugeError(
                f"with text between the frames, {family.name} would see only the last; "
                "leave out frame_labels=true"
            )
        return InputForm(frame_labels=self.frame_labels)

    def _check_video(self, family: Family | None) -> None:
        if self.frame_labels:
            raise ScenegaugeError("frame_labels=true numbers images, so media=video cannot apply")
        if family is not None and not family.takes_video:
            raise ScenegaugeError(
                f"{family.name} cannot be given frames as video; leave out media=video"
            )


def usual_form(
    model: ModelSpec,
    choice: FormChoice,
    rules: Rules,
    family: Family | None,
    shows_video: bool,
) -> InputForm:
    """`shows_video` is whether the suite's frames are those of one video."""
    if model.kind == "trained":
        learnt = InputForm.of(model.manifest().notes)
        if choice.allows(learnt):
            return learnt
    is_for_video = family is not None and family.takes_video
    # Few servers take video, so an endpoint is sent one only to match the papers.
    may_send_video = model.kind != "openai" or rules == "published"
    as_video = shows_video and is_for_video and may_send_video
    return choice.settled(as_video, shows_video and rules == "corrected", family)


def form_of_run(
    job: RunJob, choice: FormChoice, rules: Rules, family: Family | None, shows_video: bool
) -> InputForm:
    """A run goes on in the form that it began with."""
    if job.earlier is None or not isinstance(job.earlier.frames, dict):
        return usual_form(job.model, choice, rules, family, shows_video)
    began = InputForm.of(job.earlier.frames)
    if not choice.allows(began):
        raise InputError(
            job.output,
            f"was begun with the frames as {began.in_words()}; leave out media and frame_labels "
            "to go on so, or choose another folder, or add --overwrite",
        )
    return began


def given_about_frames(
    frames: int | None, image_size: int | None, media: str, frame_labels: bool | None
) -> list[str]:
    """Those of these options that were given, as a message names them."""
    options = {
        "--frames": frames,
        "--image-size": image_size,
        "the setting media": media != "auto",
        "the setting frame_labels": frame_labels,
    }
    return [name for name, value in options.items() if value]
