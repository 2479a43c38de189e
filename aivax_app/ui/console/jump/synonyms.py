"""Words that people try besides a place's name, in English and then Portuguese. They are never shown."""

from aivax_app.ui.console import paths

_GATEWAY = f"{paths.GATEWAYS}/[record]"
_CLIENT = f"{paths.CLIENTS}/[record]"
_COLLECTION = f"{paths.KNOWLEDGE}/[record]"
_HISTORY = "revisions versions restore undo, revisões versões restaurar desfazer"

OF_NEW = "create add, criar adicionar"

# A page within a record is offered only if it is listed here.
OF_PAGES = {
    paths.HOME: "dashboard overview usage statistics reports, painel visão geral uso estatísticas relatórios",
    paths.INBOX: "tickets queue live chat handoff takeover waiting, atendimento fila chamados espera",
    paths.CONVERSATIONS: "logs transcripts chats feedback export, registros transcrições histórico exportar",
    paths.PEOPLE: "customers visitors users memories erase, clientes visitantes usuários memórias apagar",
    paths.LEADS: "contacts prospects CSV, contatos interessados",
    paths.SAVED_REPLIES: "canned responses macros snippets templates, respostas prontas modelos atalhos",
    paths.TOPICS: "subjects themes trends analytics, assuntos temas tendências",
    paths.GAPS: "unanswered questions missing answers, perguntas sem resposta",
    paths.SATISFACTION: "CSAT ratings survey response time, avaliações notas pesquisa tempo de resposta",
    paths.OUTCOMES: "resolution rate resolved, taxa de resolução resolvidas",
    paths.GATEWAYS: "assistants bots agents AI LLM YAML, assistentes robôs agentes IA",
    paths.CLIENTS: "widget website channels, site canais",
    paths.KNOWLEDGE: "collections documents articles FAQ RAG base, coleções documentos artigos",
    paths.SKILLS: "procedures playbooks, procedimentos roteiros",
    paths.PLAYGROUND: "try test chat sandbox, experimentar testar",
    paths.TEST_SUITES: "evals evaluations cases runs regression, avaliações casos execuções regressão",
    paths.EMBEDDINGS: "vectors semantic search model, vetores busca semântica modelo",
    paths.RERANKER: "reranking relevance, reordenação relevância",
    paths.NOTIFICATIONS: "alerts warnings Slack Discord, alertas avisos",
    paths.WEBHOOKS: "events integrations callbacks, eventos integrações",
    paths.MAIL: "SMTP e-mail outgoing mail server sender, servidor correio remetente envio",
    paths.BUDGET: "costs spending billing money prices cap, custos gastos cobrança dinheiro preços teto",
    paths.JOBS: "jobs queues failed retry, filas falhas segundo plano",
    paths.PRIVACY: "GDPR LGPD retention personal data, retenção dados pessoais",
    paths.KEYS: "tokens secrets scopes credentials hook, segredos escopos credenciais",
    paths.TEAM: "members staff users invite roles permissions, membros usuários convidar papéis permissões",
    paths.AUDIT: "log activity who changed, registro atividade trilha quem alterou",
    paths.ACCOUNT: "change password profile my name, alterar trocar senha perfil minha meu nome",
    paths.TWO_STEPS: "2FA MFA TOTP two-factor authenticator recovery codes, dois fatores autenticador",
    f"{paths.KNOWLEDGE}/{paths.NEW}": OF_NEW,
    f"{paths.TEST_SUITES}/{paths.NEW}": OF_NEW,
    f"{_GATEWAY}/publish": "draft release go live, rascunho publicação",
    f"{_GATEWAY}/history": _HISTORY,
    f"{_CLIENT}/messengers": "Telegram WhatsApp Z-API Evolution Kapso IMAP mailbox channels, canais",
    f"{_CLIENT}/sessions": "link access key, chave de acesso",
    f"{_CLIENT}/schedules": "reminders, lembretes agendamentos",
    f"{_CLIENT}/history": _HISTORY,
    f"{_COLLECTION}/sources": "crawl website sitemap URL, rastrear site",
    f"{_COLLECTION}/search": "retrieval, recuperação",
    f"{_COLLECTION}/settings": "rename, renomear",
    f"{paths.SKILLS}/[record]/history": _HISTORY,
}

# What a page also holds, though another is the better guess.
OF_FORMS = {
    paths.TEAM: "reset password single sign-on SSO, redefinir senha",
    paths.MAIL: "host port password IMAP, porta senha",
}

# By the title of an editor's card. The labels of its fields count without being listed.
OF_CARDS = {
    "Model": "provider LLM OpenAI Anthropic Claude Gemini Ollama, provedor",
    "Instructions": "system prompt persona tone, sistema tom",
    "Voice": "speech audio transcription TTS, fala áudio transcrição",
    "Actions": "HTTP OpenAPI curl",
    "Guardrails": "moderation safety blocked redaction PII, moderação segurança bloqueio",
    "Appearance": "colours colors theme logo greeting branding, cores tema saudação marca",
    "Custom code": "CSS JavaScript",
    "Takeover": "handoff human agent escalation, atendente humano transferência",
    "Office hours": "business opening working holidays, horário comercial funcionamento expediente feriados",
    "Access": "public domains origins identity, público domínios origens identidade",
    "Limits": "rate limit quota, cota",
    "Install": "embed snippet script widget, incorporar código instalação",
}
