#!/usr/bin/env bash
# Trains the models that schmaltz.py and rnnsearch.py report on: train-recurrent.sh DATA MODELS
set -euo pipefail
data=$1 models=$2
fce=("$data/train/fce.train.m2.xz" --dev "$data/dev/fce.dev.m2")
vectors=(--vectors "$models/words.vec")

mkdir -p "$models"
[ -s "$models/words.vec" ] ||
    fstgec train vectors "$data"/text/{tatoeba,simplewiki}.txt.xz --hold-out 20000 -o "$models/words.vec"
train() {
    echo "== $1"
    [ -s "$models/$1/model.json" ] || time fstgec train "${@:2}" -o "$models/$1"
}
train cnn-static cnn "${fce[@]}" "${vectors[@]}" --static
train cnn-nonstatic cnn "${fce[@]}" "${vectors[@]}"
train word-all word "${fce[@]}" "${vectors[@]}"
train char-all char "${fce[@]}"
train word-sample word "${fce[@]}" "${vectors[@]}" --sample 0.29
train char-sample char "${fce[@]}" --sample 0.29
train combination combination "$models"/{cnn,word,char}-* --dev "$data/dev/fce.dev.m2"
train speller speller "$data"/spelling/{toefl-spell.tsv,birkbeck.dat,wikipedia.dat,aspell.dat,holbrook.dat}
train rnnsearch rnnsearch "${fce[@]}" "${vectors[@]}" --speller "$models/speller"
