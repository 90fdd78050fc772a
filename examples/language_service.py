"""A model behind any OpenAI-compatible server plays. Run `pip install openai`, set OPENAI_BASE_URL,
OPENAI_API_KEY and MODEL, and then in this folder:

ninja-env evaluate language_service.py --env Ninja/Tiny-v0 --seeds 0:32 --out results --resume
"""

import os

from openai import AsyncOpenAI

from ninja_agents import TextAgent

MODEL = os.environ["MODEL"]
client = AsyncOpenAI(base_url=os.environ["OPENAI_BASE_URL"], timeout=300, max_retries=0)


async def complete(messages):
    choice = (await client.chat.completions.create(model=MODEL, messages=messages)).choices[0]
    return None if choice.finish_reason in ("length", "content_filter") else choice.message.content


agent = TextAgent(complete, model=MODEL, chat=True, concurrency=16)
