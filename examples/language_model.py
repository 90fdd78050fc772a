"""A small open language model plays. Run `pip install transformers torch`, then in this folder:

ninja-env evaluate language_model.py --env Ninja/Tiny-v0 --seeds 0:4 --set max_episode_steps=10

The first run downloads 270 MB. For a model behind an API, see language_service.py.
"""

from transformers import AutoModelForCausalLM, AutoTokenizer

from ninja_agents import TextAgent

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # or the folder of a model

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")


def complete(prompt):
    # So small a model would ramble, so its reply is begun for it, and ends with that line.
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Action:"}]
    inputs = tokenizer.apply_chat_template(chat, continue_final_message=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=8, do_sample=False)
    text = tokenizer.decode(tokens[0, inputs.input_ids.shape[1] :])
    line, end, _ = text.replace(tokenizer.eos_token, "\n").partition("\n")
    return f"Action:{line}" if end else None  # Without an end, it was cut off.


agent = TextAgent(complete, history=0, retries=0)  # A longer prompt is slow without a GPU.
