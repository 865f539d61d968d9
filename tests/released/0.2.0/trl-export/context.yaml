most_frames: 4
frames_assumed: false
prompt_tokens:
  Qwen2.5-VL: 307
  Qwen3-VL: 499
  InternVL: 3311
  LLaVA-OneVision: 3151
  Gemma 3: 1275
  SmolVLM: 3727
reply_tokens: 4
family: Qwen2.5-VL
context_length: 768
settings:
- SFTConfig(max_length=None)
- GRPOConfig(max_completion_length=256, vllm_max_model_length=768)
