// The providers that Choose a Model offers.

export interface Provider {
  provider: string;
  label: string;
  detail: string;
  /** Where its maker hosts it. Without one, the user is asked. */
  ownAddress?: string;
  usualAddress?: string;
  usualKeys: string[];
}

function hosted(
  provider: string,
  label: string,
  ownAddress: string,
  ...usualKeys: string[]
): Provider {
  return { provider, label, detail: "Hosted; needs an API key", ownAddress, usualKeys };
}

export const PROVIDERS: Provider[] = [
  {
    provider: "ollama",
    label: "Ollama",
    detail: "Models on your own machine",
    usualAddress: "http://127.0.0.1:11434",
    usualKeys: [],
  },
  {
    provider: "lmstudio",
    label: "LM Studio",
    detail: "Models on your own machine",
    usualAddress: "http://127.0.0.1:1234/v1",
    usualKeys: ["LM_API_TOKEN"],
  },
  {
    provider: "openai-compatible",
    label: "OpenAI-compatible server",
    detail: "llama.cpp, vLLM, a LiteLLM proxy and others",
    usualAddress: "http://127.0.0.1:8080/v1",
    usualKeys: [],
  },
  hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
  hosted("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
  hosted(
    "gemini",
    "Gemini",
    "https://generativelanguage.googleapis.com/v1beta/openai",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
  ),
  hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
  hosted("deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
  hosted("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
];

export function providerNamed(name: string): Provider | undefined {
  return PROVIDERS.find(({ provider }) => provider === name);
}

/** The name of its usual key's variable, if that is set. */
export function keyAtHand({ usualKeys }: Provider): string | undefined {
  return usualKeys.find((name) => process.env[name]?.trim());
}
