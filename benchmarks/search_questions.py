"""A shop's help articles, and questions that each has to answer. Written and labelled by a model.

Each row is an article, an English question and a Portuguese one, so half of the questions cross languages.
"""
# ruff: noqa: E501

_ROWS = """
Plants can be returned within 30 days of delivery for a full refund. | Can I send it back if I change my mind? | Qual é o prazo para devolver uma planta?
Refunds reach the original card in five to ten business days. | When do I get my money back? | Quanto tempo demora o reembolso?
Shipping is free for orders over $50, and $6 otherwise. | How much does shipping cost? | O frete é grátis?
Standard delivery takes two to four days. Express arrives the next morning. | How soon will my parcel get here? | Em quantos dias chega a entrega?
We do not send live plants abroad, because of customs rules. | Do you ship to other countries? | Vocês enviam para o exterior?
A tracking link is emailed as soon as the courier collects the box. | Where is my order? | Como rastrear meu pedido?
If a pot arrives cracked, send a photo within 48 hours and we replace it. | My pot came broken | O vaso chegou quebrado, e agora?
To reset your password, choose Forgot password on the sign-in page. | I can't log in | Esqueci minha senha
Closing your account erases your personal data within a month. | How do I delete my profile? | Quero apagar meus dados pessoais
Gift cards are valid for two years and cannot be exchanged for cash. | Do vouchers expire? | Qual a validade do cartão-presente?
Lilies, pothos and philodendrons are toxic to cats and dogs. | Is pothos safe for my kitten? | Quais plantas são venenosas para animais?
Yellow leaves usually mean too much water. Let the soil dry out first. | Why is the foliage turning yellow? | As folhas estão amarelando
Ferns like shade and humid air, so they do well in bathrooms. | What grows in a dark bathroom? | Samambaia gosta de sombra?
Treat mealybugs and spider mites with neem oil once a week. | How do I get rid of insects? | Como usar óleo de neem contra pragas?
Repot in spring, when roots come out of the drainage holes. | When should I move it to a bigger pot? | As raízes estão saindo do vaso
The Verdana Club gives members 10% off and early access to sales. | What is Verdana? | Como funciona o clube Verdana?
Our greenhouse is open Monday to Saturday, from 9:00 to 18:00. | What are your opening hours? | A loja abre no sábado?
Companies ordering more than twenty plants get a wholesale price. | Is there a bulk discount for offices? | Tem preço de atacado para empresas?
Aceitamos Pix, boleto e cartões de crédito em até seis parcelas. | Can I pay in instalments? | Dá para pagar com Pix?
A nota fiscal é enviada por e-mail depois da confirmação do pagamento. | How do I get an invoice? | Não recebi a nota fiscal
O pedido pode ser cancelado sem custo antes de sair do depósito. | Can I cancel my order? | Desisti da compra, como cancelo?
Para mudar o endereço de entrega, fale com o suporte no mesmo dia. | I typed the wrong address | Posso alterar o endereco?
Cactos e suculentas precisam de sol direto e de rega a cada quinze dias. | How often should I water a cactus? | Suculenta precisa de muita luz?
As orquídeas florescem de novo se a haste for cortada acima do segundo nó. | How do I make an orchid bloom again? | Minha orquidea não dá flor
Adube uma vez por mês no verão e suspenda o fertilizante no inverno. | Should I fertilise in winter? | Com que frequência devo adubar?
A assinatura mensal traz uma planta surpresa e pode ser pausada quando quiser. | Can I pause my subscription? | O que vem na assinatura?
Nossas embalagens são de papelão reciclado, sem nenhum plástico. | Is your packaging eco-friendly? | A caixa é reciclável?
Oferecemos oficinas de jardinagem para crianças aos domingos. | Do you have classes for kids? | Tem curso infantil?
A retirada é gratuita na unidade de Pinheiros, em São Paulo. | Can I pick it up in Pinheiros? | Posso buscar pessoalmente em sao paulo?
As vagas de emprego ficam na página Trabalhe Conosco. | Are you hiring? | Onde envio meu currículo?
As luminárias Solaris têm garantia de dois anos contra defeitos. | What warranty does Solaris have? | Minha Solaris queimou
Antes de viajar, deixe os vasos sobre uma bandeja com água e longe da janela. | How do plants survive while I am on holiday? | Vou sair de férias, como mantenho as plantas?
"""

_THINGS = ["terracotta pot", "ceramic pot", "watering can", "grow lamp", "hanging basket", "plant stand"]
_CODES = [f"SKU-{4400 + number * 7}" for number in range(60)]

_LABELLED = [row.split(" | ") for row in _ROWS.strip().splitlines()]
_PRODUCTS = [
    f"{code} is a {_THINGS[n % 6]}, {10 + n} cm wide, for ${8 + n}." for n, code in enumerate(_CODES)
]

ARTICLES = [row[0] for row in _LABELLED] + _PRODUCTS
QUESTIONS = {
    "English": [(row[1], row[0]) for row in _LABELLED],
    "Portuguese": [(row[2], row[0]) for row in _LABELLED],
    "Codes": [
        (wording.format(_CODES[n]), _PRODUCTS[n])
        for wording, first in (("How wide is {}?", 0), ("Quanto custa o {}?", 5))
        for n in range(first, 60, 10)
    ],
}
