# Add to .gitlab-ci.yml. The image must have mleak and your job's own packages installed.
leaks:
  script:
    - >
      mleak run --check --dir captures --baseline mleak-baseline.json
      --write junit=leaks.xml --write html=leaks.html
      -- python train.py
  after_script:
    - mleak pack captures -o run.mleak.zst
  artifacts:
    when: always
    paths:
      - leaks.html
      - run.mleak.zst
    reports:
      junit: leaks.xml
