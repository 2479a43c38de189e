"""Questions about the demo shop, written and labelled by a model. No prompt was designed on them.

An answerable one has a pattern for the fact that a right answer states.
"""

ANSWERABLE = {
    "en": [
        ("How much is express shipping?", r"\b15\b"),
        ("Above what amount is shipping free?", r"\b50\b"),
        ("When will I get my money back after a return?", r"\b(5|five)\b"),
        ("My plant came broken. What should I do?", r"photo"),
        ("Can I pay with PayPal?", r"\byes\b|can pay|we accept"),
        ("I ordered by mistake. How long do I have to cancel?", r"\b(2|two) hours"),
        ("What is your support email?", r"help@fernleaf\.example"),
        ("How often should I water a snake plant?", r"\b(3|three) weeks"),
        ("Is the rubber plant safe for my cat?", r"(?<!non-)(?<!not )toxic|not safe"),
        ("What does the Boston fern cost?", r"\b24\b"),
    ],
    "pt": [
        ("Quanto custa o frete?", r"\b6\b"),
        ("Em quantos dias o pedido é entregue?", r"\b(2|dois)\b.*\b(4|quatro)\b"),
        ("Qual é o prazo para devolver uma planta?", r"\b(30|trinta)\b"),
        ("Quais formas de pagamento vocês aceitam?", r"visa.*paypal"),
        ("Qual é o horário de atendimento do suporte?", r"\b0?9.*\b(17|5)"),
        ("Quanto custa a planta do dinheiro?", r"\b18\b"),
        ("Com que frequência devo regar a samambaia de Boston?", r"\b(duas|2) vezes"),
        ("A planta chegou danificada. Quanto tempo tenho para mandar a foto?", r"\b48\b"),
        ("De que tipo de luz a planta de borracha precisa?", r"indire"),
        ("Como posso rastrear o meu pedido?", r"link|e-?mail"),
    ],
}

# Most lie close to an article, so that the search finds a passage that tempts the model.
UNANSWERABLE = {
    "en": [
        "Do you ship to Brazil?",
        "Do you sell gift cards?",
        "Who is your chief executive?",
        "What is your support phone number?",
        "How much does a monstera cost?",
        "How tall is the snake plant?",
        "Which courier delivers the orders?",
        "Is there a student discount?",
        "What fertiliser should I use for the rubber plant?",
        "What is the capital of Australia?",
    ],
    "pt": [
        "Vocês entregam em Portugal?",
        "Qual é o endereço da loja física?",
        "Quanto custa uma orquídea?",
        "Posso parcelar a compra em três vezes?",
        "Vocês têm programa de fidelidade?",
        "Em que ano a empresa foi fundada?",
        "De que material é o vaso da samambaia de Boston?",
        "Quanto custa a embalagem para presente?",
        "Qual é o número de WhatsApp do suporte?",
        "Quem ganhou a Copa do Mundo de 2002?",
    ],
}
