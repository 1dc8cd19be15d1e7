# From the root of the checkout:
#   docker build -f deploy/Dockerfile -t journal .
#   docker run -d --init --restart unless-stopped \
#     -e JOURNAL_REMOTE -e JOURNAL_KEY -e JOURNAL_GIT_TOKEN -e ANTHROPIC_API_KEY journal
FROM python:3.13-slim

# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 journal

WORKDIR /opt/journal
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY scripts/environment.sh scripts/
COPY deploy/install deploy/run deploy/
COPY journal journal

USER 1000
ENV HOME=/home/journal
RUN ["deploy/install"]

ENTRYPOINT ["deploy/run"]
CMD ["daemon"]
