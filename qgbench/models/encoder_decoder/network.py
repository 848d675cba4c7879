"""Any Hugging Face encoder-decoder, under our training loop."""

from copy import copy

import torch
from torch import Tensor, nn

from qgbench.base.cpu import Precision, arranged_copy
from qgbench.io.hub import load_whole, short_name, weights_version
from qgbench.models.base import InitialWeights, Likelihood, Model, Positions, Tensors
from qgbench.models.changes.features import AddedFeatures
from qgbench.models.encoder_decoder.codec import HighlightCodec, HighlightSettings
from qgbench.models.encoder_decoder.steps import EncoderDecoderSteps
from qgbench.models.layers import log_softmax, smoothed
from qgbench.models.pretrained import RANDOM


class EncoderDecoder(EncoderDecoderSteps, Model):
    Settings = HighlightSettings
    Codec = HighlightCodec

    def __init__(self, settings: HighlightSettings, codec: HighlightCodec) -> None:
        from transformers import AutoConfig, AutoModelForSeq2SeqLM

        super().__init__(settings, codec)
        self.settings = settings
        self.codec = codec
        values = dict(codec.tables["config"])
        for key in ("dropout", "dropout_rate", "attention_dropout", "activation_dropout"):
            if values.get(key):
                values[key] = settings.dropout
        # A skipped layer has no gradient, which several processes can't agree on.
        values |= {key: 0.0 for key in values if key.endswith("layerdrop")}
        config = type(AutoConfig.for_model(values["model_type"])).from_dict(values)
        network = AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
        self.hold(network, codec.tables["target_opens"])
        self.embedding = self.network.get_input_embeddings()
        self.features = AddedFeatures(codec.feature_sizes, self.embedding.embedding_dim)
        if not codec.tables["tied"]:
            self._untie()

    def _untie(self) -> None:
        output = self.network.get_output_embeddings()
        output.weight = nn.Parameter(output.weight.detach().clone())

    def initialize(self) -> InitialWeights:
        from transformers import AutoModelForSeq2SeqLM

        name = self.settings.weights
        if name == RANDOM:
            return InitialWeights()
        loaded, _, left_over = load_whole(AutoModelForSeq2SeqLM, name)
        # Only the weights tell: Flan-T5's configuration doesn't. A run's tables keep it.
        if loaded.get_output_embeddings().weight is not loaded.get_input_embeddings().weight:
            self.codec.tables["tied"] = False
            self._untie()
        own = self.network.state_dict()
        for key, tensor in loaded.state_dict().items():  # ours may have a row more, for <hl>
            own[key][tuple(map(slice, tensor.shape))] = tensor
        missing = []
        if self.codec.tables["highlight_is_new"]:
            missing.append(f"the embedding of {self.settings.highlight}")
        if self.settings.word_transformation or self.codec.symbols:
            missing.append("the embeddings of the changes' symbols")
        missing += [f"the embeddings of {key}" for key in self.features]
        return InitialWeights(short_name(name), weights_version(name), missing, left_over)

    def forward(self, batch: Tensors, fixed_shape: bool = False) -> Likelihood:
        target = batch["target"]
        at = Positions(batch["real_target"].bool(), fixed_shape)
        previous = torch.cat([self.opens.expand(len(target), -1), target[:, :-1]], 1)
        source = (
            {"inputs_embeds": self._embed(batch)}
            if self.features
            else {"input_ids": batch["source"]}
        )
        scores = self.network(
            **source,
            attention_mask=batch["real_source"],
            decoder_input_ids=previous,
            use_cache=False,
        ).logits
        log_p = log_softmax(at(scores[:, -target.size(1) :]))
        of_gold = log_p.gather(1, at(target)[:, None])[:, 0]
        share = self.settings.label_smoothing if self.training else 0.0
        return Likelihood(smoothed(of_gold, log_p, share), at.counted)

    def on_cpu(self, precision: Precision) -> "EncoderDecoder":
        arranged = copy(self)
        arranged._modules = self._modules | {"network": arranged_copy(self.network, precision)}
        return arranged

    def start(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        return super().start(batch | {"source": self._embed(batch)} if self.features else batch)

    def _encode(self, ids: Tensor, real: Tensor) -> Tensor:
        if not self.features:
            return super()._encode(ids, real)
        encoded = self.network.get_encoder()(inputs_embeds=ids, attention_mask=real)
        states: Tensor = encoded.last_hidden_state
        return states

    def _embed(self, batch: Tensors) -> Tensor:
        """Embed the source as the encoder would, and add its features."""
        encoder = self.network.get_encoder()
        pieces: Tensor = encoder.get_input_embeddings()(batch["source"])
        pieces = pieces * getattr(encoder, "embed_scale", 1)
        # T5's embeddings are so large that features would otherwise stay negligible beside them.
        size = pieces.detach().std(-1, keepdim=True).clamp(min=1)
        return pieces + size * self.features.of(batch)
