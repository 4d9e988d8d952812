import type { TeamsClient } from "./client.ts";
import type { Place } from "./directory.ts";
import type { Incoming } from "./incoming.ts";
import { splitConversation } from "./refs.ts";

/** Notes what an activity tells of channels and people, so that alerts and forms can find them later. */
export async function updateDirectory(activity: Incoming, client: TeamsClient): Promise<void> {
  const { directory } = client;
  const { serviceUrl, from, channelData, conversation } = activity;
  await directory.setServiceUrl(serviceUrl);
  if (from.aadObjectId && from.name) await directory.setPerson(from.aadObjectId, { name: from.name, userId: from.id });

  const placeId = channelData?.channel?.id ?? splitConversation(conversation.id).placeId;
  const known = await directory.place(placeId);
  const event = activity.type === "installationUpdate" ? activity.action : channelData?.eventType;
  const team = channelData?.team;
  if (!team) {
    const chat = { serviceUrl, name: from.name ? `Chat with ${from.name}` : "Chat" };
    // Some requests from a channel come without its team.
    if (conversation.conversationType === "personal") await directory.setPlace(placeId, chat);
  } else if (event === "remove" || event === "teamDeleted") {
    await replaceChannels(client, team.id, new Map());
  } else if (event === "channelDeleted") {
    await directory.setPlace(placeId, undefined);
  } else if (event === "teamMemberRemoved") {
    // Also sent when the bot itself is removed, and then it may no longer ask about the team.
  } else if (known && !event) {
    await directory.setPlace(placeId, { ...known, serviceUrl });
  } else {
    await updateTeam(client, serviceUrl, team, !known || event === "add" || event === "teamMemberAdded");
  }
}

async function updateTeam(
  client: TeamsClient,
  serviceUrl: string,
  team: { id: string; name?: string },
  withPeople: boolean,
) {
  const connector = client.connector(serviceUrl);
  // A team has the id of its General channel, which comes without a name.
  const name = team.name ?? (await client.directory.place(team.id))?.team?.name;
  const channels = (await connector.channels(team.id)).map(
    (channel) =>
      [channel.id ?? "", { serviceUrl, name: channel.name ?? "General", team: { id: team.id, name } }] as const,
  );
  await replaceChannels(client, team.id, new Map(channels));
  for (const member of withPeople ? await connector.members(team.id) : []) {
    if (member.aadObjectId)
      await client.directory.setPerson(member.aadObjectId, { name: member.name, userId: member.id });
  }
}

async function replaceChannels(
  { directory }: TeamsClient,
  teamId: string,
  channels: Map<string, Place>,
): Promise<void> {
  for (const [id, place] of await directory.places()) {
    if (place.team?.id === teamId && !channels.has(id)) await directory.setPlace(id, undefined);
  }
  for (const [id, place] of channels) await directory.setPlace(id, place);
}
