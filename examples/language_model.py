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
    chat = [{"role": "user", "content": prompt}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=20, do_sample=False)
    if tokens[0, -1] != tokenizer.eos_token_id:
        return None  # It was cut off.
    return tokenizer.decode(tokens[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)


agent = TextAgent(complete, history=0, retries=0)  # A longer prompt is slow without a GPU.
