dataset: {path: data.csv, target: label, ignore: colour}
models:
  - {model: alasso, search: none}
  - {model: scad, search: none}
  - {model: blasso, search: none}
  - {model: 1nn, search: none}
  - {model: dlsr, search: none}
  - {model: lda, search: none}
  - {model: svm-l, search: none}
  - {model: svm-r, search: none}
  - {model: krr-r, search: none}
  - {model: krr-p, search: none}
  - {model: qssvm, search: none}
  - {model: lrdlsr, search: none}
  - {model: wcsdlsr, search: none}
  - {model: reg-lsdwptsvm, search: none}
