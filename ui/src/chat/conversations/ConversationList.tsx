// The conversations, newest first, under the "New chat" link.

import { memo } from "react";
import { Link } from "wouter";
import type { ConversationHeading } from "../../api/model";
import { Icon } from "../../controls/Icon";
import { addressOfConversation, CHAT } from "../address";
import { ConversationMenu, titleOf } from "./ConversationMenu";

interface Props {
  conversations: ConversationHeading[] | undefined;
  current: string | null;
  /** Called when the user follows a link of the list. */
  onLeave?: () => void;
}

export const ConversationList = memo(function ConversationList(props: Props) {
  const { conversations, current, onLeave } = props;
  return (
    <nav aria-label="Conversations" className="flex min-h-0 flex-1 flex-col gap-2">
      <Link
        href={CHAT}
        onClick={onLeave}
        className="flex h-8 shrink-0 items-center gap-1.5 rounded-md border border-line bg-page px-2.5 font-medium shadow-xs hover:bg-hover"
      >
        <Icon name="plus" />
        New chat
      </Link>
      {conversations?.length === 0 && (
        <p className="px-2.5 py-1 text-muted">Your conversations will be listed here.</p>
      )}
      <ul className="flex flex-col gap-px overflow-y-auto">
        {conversations?.map((each) => (
          <li
            key={each.id}
            className="group flex shrink-0 items-center rounded-md hover:bg-hover has-aria-[current]:bg-hover"
          >
            <Link
              href={addressOfConversation(each.id)}
              onClick={onLeave}
              aria-current={each.id === current ? "page" : undefined}
              title={each.title}
              className="flex h-8 min-w-0 flex-1 items-center gap-2 rounded-md pl-2.5 aria-[current]:font-medium"
            >
              <span className="truncate">{titleOf(each)}</span>
              {each.running && (
                <>
                  <Icon name="spinner" className="size-3.5 text-accent" />
                  <span className="sr-only">(running)</span>
                </>
              )}
            </Link>
            <span className="flex pointer-fine:opacity-0 pointer-fine:group-hover:opacity-100 pointer-fine:focus-within:opacity-100">
              <ConversationMenu conversation={each} isOpen={each.id === current} />
            </span>
          </li>
        ))}
      </ul>
    </nav>
  );
});
