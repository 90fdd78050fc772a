"""Other people's trainers and harnesses for language models, each on a `TextSession`."""
