"""A few steps of GRPO on a CPU, rewarded by exact regret. Run `pip install ".[trl]"`, then:

python examples/grpo.py

The first run downloads 270 MB. To learn much, take a model that was trained to call tools, more
steps, and a GPU.
"""

from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from ninja_agents.adapters.trl import environment_factory

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The exit is one step away, so that a rollout is short and a guess can win.
LEVELS = [".>.\n.@.\n...", "...\n.@.\n.>.", "...\n>@.\n...", "...\n.@>\n..."]
UNUSED = "guard,hound,brute,trap,potion,blade,armour,wounded,resting,visited*"
SETTINGS = {"level_set": LEVELS, "view": 3, "hide": UNUSED, "max_episode_steps": 1}

# This model has no format for tools, so it borrows Qwen's, and is shown some calls.
tokenizer = AutoTokenizer.from_pretrained(MODEL)
tokenizer.chat_template = qwen2_5_chat_template
ASKED = "Step 1\nNext to you: %s, exit\nActions: up; down; left; right\nWhich action do you take?"
CALL = '<tool_call>\n{"name": "play", "arguments": {"action": "%s"}}\n</tool_call>'
shown = [
    {"role": role, "content": text % way}
    for way in ("left", "down", "right", "up")
    for role, text in (("user", ASKED), ("assistant", CALL))
]
prompt = [*shown, {"role": "user", "content": ""}]  # The rules and the observation go here.

trainer = GRPOTrainer(
    MODEL,
    processing_class=tokenizer,
    train_dataset=Dataset.from_list([{"seed": seed, "prompt": prompt} for seed in range(100)]),
    environment_factory=environment_factory("Ninja/Tiny-v0", settings=SETTINGS, reward="regret"),
    args=GRPOConfig(
        "runs/grpo",
        max_steps=4,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=32,
        temperature=0.7,
        learning_rate=1e-5,
        use_cpu=True,
        bf16=False,
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
    ),
)
trainer.train()
