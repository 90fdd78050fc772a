"""Recording episodes, checking them, saving games and filming. Nothing here needs a display."""

from ninja_env.replays.best import BestResults, headline
from ninja_env.replays.pictures import (
    FRAME_MS,
    marked_png,
    may_replace_picture,
    require_suffix,
    save_gif,
)
from ninja_env.replays.replay import Replay, ReplayMismatchError, is_replay, read_record
from ninja_env.replays.saves import (
    EpisodeCallback,
    Recorder,
    SaveFile,
    Transcript,
    data_folder,
    print_message,
    read_save,
    usual_save,
)
from ninja_env.replays.setups import PRESENTATION_KEYWORDS, Setup, make_env
from ninja_env.replays.study import STUDY_FILE, Attempts, Study
from ninja_env.replays.trajectory import Transition, catch_up, transitions_of
